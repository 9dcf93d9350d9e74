#!/bin/sh
# Usage: package.sh NAME, from dist.mk. Makes the .deb and the .rpm of the tree dist/stage/NAME.
set -eu
umask 022
here=installer/packaging
control=dist/stage/$1-control
# With a tilde, 1.0.0-rc1 sorts before 1.0.0.
PACKAGE_VERSION=$(echo "$VERSION" | tr - '~')
export PACKAGE="$1" PACKAGE_VERSION

rm -rf "$control"
mkdir "$control"
"$PACK" render $here/debian-changelog >"$control/changelog"
gzip -9n "$control/changelog"
"$PACK" render $here/debian-copyright >"$control/copyright"
"$PACK" render $here/lintian-overrides >"$control/overrides"
"$PACK" render $here/nfpm.yaml >"$control/nfpm.yaml"
for format in deb rpm; do
	"$NFPM" package -f "$control/nfpm.yaml" -p $format -t "dist/$1_${VERSION}_$ARCH.$format"
done
