#!/bin/sh
# Usage: image.sh DIR, as root. Makes a small Debian with systemd in DIR: disk.img, vmlinuz and initrd.img.
# At each boot it runs /payload/boot.sh from a second disk, as the user tester but outside any session.
set -eu
dir=$1
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
system=systemd,systemd-sysv,dbus,dbus-user-session,libpam-systemd,udev,linux-image-cloud-amd64,login,sudo,ca-certificates
desktop=gnome-keyring,libpam-gnome-keyring,libgl1,libx11-6,libxcursor1,libxi6,libxinerama1,libxrandr2,libxxf86vm1
debootstrap --variant=minbase --include="$system,$desktop" bookworm "$root" >"$dir/debootstrap.log"
rm "$root"/var/cache/apt/archives/*.deb

chroot "$root" useradd --create-home --shell /bin/bash --uid 1000 tester
echo tester:made-up | chroot "$root" chpasswd
# A login unlocks the keyring with its password, as a display manager's does.
printf '%s\n' 'auth optional pam_gnome_keyring.so' 'session optional pam_gnome_keyring.so auto_start' >>"$root/etc/pam.d/su-l"
echo 'tester ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/tester"
echo guest >"$root/etc/hostname"
echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
mkdir "$root/payload"
cat >"$root/etc/systemd/system/payload.service" <<UNIT
[Unit]
After=systemd-logind.service systemd-user-sessions.service

[Service]
User=tester
WorkingDirectory=-/payload
TimeoutStartSec=infinity
ExecStartPre=+mount -o ro /dev/vdb /payload
ExecStart=/payload/boot.sh
ExecStopPost=+systemctl --force --force poweroff
StandardOutput=file:/dev/ttyS0

[Install]
WantedBy=multi-user.target
UNIT
chroot "$root" systemctl --quiet enable payload.service
chroot "$root" systemctl --quiet mask serial-getty@ttyS0.service

cp "$root"/boot/vmlinuz-* "$dir/vmlinuz"
cp "$root"/boot/initrd.img-* "$dir/initrd.img"
mke2fs -q -F -t ext4 -d "$root" "$dir/disk.new" 3G
chmod a+r "$dir"/*
mv "$dir/disk.new" "$dir/disk.img"
