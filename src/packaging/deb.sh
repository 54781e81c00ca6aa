#!/bin/sh
# Usage: deb.sh STAGE VERSION
# Turns a tree that was installed under STAGE/usr into a Debian package beside STAGE.
set -eu

version=$2
cd "$1"

# The package of a library that is loaded on demand, which dpkg-shlibdeps cannot see.
package_of() {
	dpkg-query --search "*/$(basename "$(realpath "$(${CC:-cc} -print-file-name="$1")")")" |
		sed 's/:.*//;q'
}

zydis=$(package_of libZydis.so)
capstone=$(package_of libcapstone.so)
debuginfod=$(package_of libdebuginfod.so)

# dpkg-shlibdeps insists on a source tree.
mkdir debian DEBIAN
touch debian/control
linked=$(dpkg-shlibdeps -O usr/bin/perfdive)
rm -r debian

strip --remove-section=.comment usr/bin/perfdive
gzip -9n usr/share/man/man1/perfdive.1
mv usr/share/doc/perfdive/LICENSE usr/share/doc/perfdive/copyright
for compiled_in in libiberty libxxhash; do
	cp "/usr/share/doc/$compiled_in-dev/copyright" "usr/share/doc/perfdive/copyright.$compiled_in"
done
find usr -type f -exec md5sum {} + >DEBIAN/md5sums

cat >DEBIAN/control <<END
Package: perfdive
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The perfdive authors} <${DEBEMAIL:-perfdive@example.org}>
Installed-Size: $(du -sk usr | cut -f1)
Depends: ${linked#*=}, ${zydis:?}, ${capstone:?}
Recommends: ${debuginfod:?}
Suggests: linux-perf | linux-tools-generic
Section: devel
Priority: optional
Description: terminal browser for Linux perf.data recordings
 perfdive opens what perf record wrote and shows its functions, call trees,
 flame graph, threads and records. It also reports, compares, annotates and
 exports recordings from the command line.
END
chmod -R u=rwX,go=rX .
dpkg-deb --root-owner-group --build . ..
