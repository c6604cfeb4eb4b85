#!/bin/bash
# Makes code.fd and variables.fd, the UEFI firmware of Debian 13. That of Debian 12 has a timer handler that can hang a boot.
set -euo pipefail
mmdebstrap --variant=extract --aptopt="$APT_OPTIONS" --include=ovmf trixie tree
cp tree/usr/share/OVMF/OVMF_CODE_4M.fd code.fd
cp tree/usr/share/OVMF/OVMF_VARS_4M.fd variables.fd
rm -r tree
