#!/bin/bash
# Makes ./qemu, which runs the QEMU of Debian 13, and unpacks its UEFI firmware.
# After a reboot, QEMU 7.2 can crawl for many minutes where the firmware writes to memory that held the last boot's programs.
set -euo pipefail
mmdebstrap --variant=extract --aptopt="$APT_OPTIONS" --include=qemu-system-x86,ovmf trixie tree
cp tree/usr/share/OVMF/OVMF_CODE_4M.fd code.fd
cp tree/usr/share/OVMF/OVMF_VARS_4M.fd variables.fd
install /dev/stdin qemu <<'END'
#!/bin/sh
usr=${0%/*}/tree/usr
lib=$usr/lib/x86_64-linux-gnu
QEMU_MODULE_DIR=$lib/qemu exec "$lib/ld-linux-x86-64.so.2" --library-path "$lib" "$usr/bin/qemu-system-x86_64" -L "$usr/share/qemu" "$@"
END
