# shellcheck shell=bash
set -e
# With no policy, USBGuard blocks every device, the console's keyboard among them.
rules=/etc/usbguard/rules.conf
if ! grep -Eqs '^[[:blank:]]*allow' "$rules" /etc/usbguard/rules.d/*; then
	policy=$(usbguard generate-policy)
	(umask 077 && printf '\n%s\n' "${policy:-# No USB device was present.}" >>"$rules")
fi
systemctl unmask usbguard.service
systemctl enable --now usbguard.service
