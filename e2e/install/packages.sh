#!/bin/sh
# Usage: packages.sh DEB TEST_BINARY, as root, from `make test-packages`.
# An ordinary user works with the installed programs while root upgrades and removes
# them: first from the .deb, then from `make install` in a fresh clone.
set -eu
deb=$(realpath "$1")
if dpkg -s opencodex >/dev/null 2>&1; then
	echo "opencodex is installed here, and this would remove it." >&2
	exit 1
fi
user=ocx-test-$$
scratch=$(mktemp -d)
steps=
useradd --no-create-home "$user"
trap '[ -z "$steps" ] || kill "$steps"; dpkg --purge opencodex 2>/dev/null; userdel "$user"; rm -rf "$scratch"' EXIT
mkdir "$scratch/.tools"
cp -r .tools/codex-0.177.4 "$scratch/.tools"
cp go.mod "$scratch"
cp "$2" "$scratch/test"
mkfifo "$scratch/step" "$scratch/step.done"
chown "$user" "$scratch/step" "$scratch/step.done"
chmod -R a+rX "$scratch"

# try <ocx> <command that installs> <command that removes>
try() {
	eval "$2"
	for step in "$2" "$3"; do
		read -r _ <"$scratch/step"
		eval "$step"
		echo >"$scratch/step.done"
	done &
	steps=$!
	(cd "$scratch" && runuser -u "$user" -- env -i PATH=/usr/bin:/bin OCX_BIN="$1" OCX_STEP="$scratch/step" ./test -test.v -test.run TestInstalledPrograms)
	steps=
}

try /usr/bin/ocx 'dpkg --install "$deb"' 'dpkg --remove opencodex'

git clone -q "file://$PWD" "$scratch/clone"
make='make -s -C "$scratch/clone" PREFIX="$scratch/a prefix"'
try "$scratch/a prefix/bin/ocx" "$make install" "$make uninstall"
left=$(find "$scratch/a prefix" ! -type d)
[ -z "$left" ] || { echo "make uninstall left: $left" >&2; exit 1; }
