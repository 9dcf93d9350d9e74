#!/bin/sh
# Usage: install.sh [--remove] [PREFIX]
# Copies the files beside it into PREFIX: by default ~/.local, or /usr/local for root.
set -eu
remove=false
if [ "${1:-}" = --remove ]; then
	remove=true
	shift
fi
if [ "$(id -u)" = 0 ]; then prefix=${1:-/usr/local}; else prefix=${1:-$HOME/.local}; fi
case $prefix in
\~/*) prefix=$HOME/${prefix#??} ;;
/*) ;;
*) prefix=$PWD/$prefix ;;
esac
root=${DESTDIR:-}$prefix

if $remove; then
	# Root removes it for all users, whose services notice that by themselves.
	if [ "$(id -u)" != 0 ] && [ -z "${DESTDIR:-}" ] && [ -x "$root/bin/ocx" ]; then "$root/bin/ocx" uninstall; fi
	for name in ocx opencodex; do
		rm -f "$root/bin/$name" "$root/share/man/man1/$name.1.gz" "$root/share/bash-completion/completions/$name" \
			"$root/share/zsh/site-functions/_$name" "$root/share/fish/vendor_completions.d/$name.fish"
	done
	rm -rf "$root/bin/ocx-desktop" "$root/share/doc/opencodex" "$root"/share/man/man1/ocx-*.1.gz \
		"$root/share/applications/opencodex.desktop" "$root/share/metainfo/dev.opencodex.desktop.metainfo.xml" \
		"$root/share/icons/hicolor/512x512/apps/opencodex.png"
	exit
fi

cd "$(dirname "$0")"
# A rename replaces a program that is running, and never shows half of one.
find bin share ! -type d | while read -r file; do
	mkdir -p "$root/${file%/*}"
	cp -P "$file" "$root/$file.new"
	mv -f "$root/$file.new" "$root/$file"
done
# A desktop's PATH may lack the prefix. One that would need escaping is left to PATH.
case $prefix in
*[\"\`\$\\%\&\|]*) ;;
*) [ ! -e bin/ocx-desktop ] ||
	sed -i "s|^Exec=ocx-desktop|Exec=\"$prefix/bin/ocx-desktop\"|" "$root/share/applications/opencodex.desktop" ;;
esac

echo "Installed opencodex in $root. Next, as yourself: ocx init"
if [ -z "${DESTDIR:-}" ] && [ "$(readlink -f "$(command -v ocx)")" != "$(readlink -f "$prefix/bin/ocx")" ]; then
	echo "\`ocx\` does not run this one yet: put $prefix/bin first on PATH."
fi
