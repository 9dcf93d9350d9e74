#!/bin/sh
# Usage: stage.sh TREE bin/ocx [bin/ocx-desktop], from dist.mk.
# Lays out in TREE what a Linux package of the programs holds, as under a prefix.
set -eu
tree=$1
shift
here=installer/packaging
share=$tree/share
manual=$share/doc/opencodex

rm -rf "$tree"
install -D -t "$tree" $here/install.sh
install -D -t "$tree/bin" "$@"
ln -s ocx "$tree/bin/opencodex"

mkdir -p "$manual"
find README.md CHANGELOG.md SECURITY.md docs -type f ! -name '*.go' -exec cp --parents -t "$manual" {} +
[ ! -e LICENSE ] || cp LICENSE "$manual"
"$PACK" notices "$@" >"$manual/THIRD-PARTY-NOTICES"

shift
"$PACK" commands "$share" "$@"
gzip -9n "$share"/man/man1/*
ln -s ocx.1.gz "$share/man/man1/opencodex.1.gz"

if [ $# != 0 ]; then
	install -D -t "$share/applications" -m 644 $here/opencodex.desktop
	install -D -m 644 assets/icon.png "$share/icons/hicolor/512x512/apps/opencodex.png"
	mkdir "$share/metainfo"
	"$PACK" render $here/metainfo.xml >"$share/metainfo/dev.opencodex.desktop.metainfo.xml"
fi
chmod -R u=rwX,go=rX "$tree"
