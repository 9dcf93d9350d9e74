#!/bin/sh
# Usage: run.sh MACHINE DEB CLI_DEB RELEASED_DEB CODEX, from `make test-login`.
# Boots the machine that image.sh made, with no network, and leaves its disk as it was.
set -eu
machine=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
payload=$scratch/payload
mkdir -p "$payload/.tools"
cp "$2" "$payload/new.deb"
cp "$3" "$payload/cli.deb"
cp "$4" "$payload/released.deb"
cp -r "$5" "$payload/.tools"
# The rig finds the project's root by FyneApp.toml.
cp e2e/login/boot.sh FyneApp.toml README.md "$payload"
CGO_ENABLED=0 go -C e2e test -c -tags login -o "$payload/login.test" ./login
chmod -R a+rX "$payload"
PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -d "$payload" "$scratch/payload.img" 2G

qemu-system-x86_64 -accel tcg -cpu max -m 2048 -nic none -display none -monitor none -serial stdio \
	-kernel "$machine/vmlinuz" -initrd "$machine/initrd.img" -append 'root=/dev/vda rw console=ttyS0 quiet systemd.show_status=0' \
	-drive "file=$machine/disk.img,format=raw,if=virtio,snapshot=on" -drive "file=$scratch/payload.img,format=raw,if=virtio,readonly=on" \
	</dev/null | tee "$scratch/console"
grep -q '^Both boots passed' "$scratch/console"
