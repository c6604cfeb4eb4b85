#!/bin/bash
# Copies OpenSCAP, with its libraries and their loader, from the reference host's tree $1 to the host whose root is $2.
set -euo pipefail
dir=/srv/lab/oscap
mkdir -p "$2$dir"
chroot "$1" bash -c 'ldd /usr/bin/oscap | grep -o "/[^ ]*" | xargs tar --create --dereference --absolute-names --transform "s,.*/,," /usr/bin/oscap /usr/lib/*/libopenscap_sce.so.*' |
	tar --extract --directory "$2$dir"
install /dev/stdin "$2/usr/local/bin/oscap" <<END
#!/bin/sh
exec $dir/ld-linux-x86-64.so.2 --library-path $dir $dir/oscap "\$@"
END
