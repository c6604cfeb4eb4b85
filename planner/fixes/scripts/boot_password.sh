# shellcheck shell=bash disable=SC2154
suse=$(grep -E '^ID(_LIKE)?=.*suse' /etc/os-release || true)
if [[ -d /boot/grub2 && ! $suse ]]; then
	# Red Hat's grub.cfg reads this file, and its entries boot without the password.
	put_file 0600 /boot/grub2/user.cfg <<<"GRUB2_PASSWORD=$hash"
	# Under UEFI, RHEL 8 has its grub.cfg on the firmware's partition. Later releases have only a stub there.
	for config in /boot/efi/EFI/*/grub.cfg; do
		if grep -qs user.cfg "$config"; then put_file 0600 "${config%/*}/user.cfg" <<<"GRUB2_PASSWORD=$hash"; fi
	done
	exit
fi
# Entries stay unrestricted: the password guards editing them, and the host still boots unattended.
put_file 0700 /etc/grub.d/09_remedy_password <<END
#!/bin/sh
exec tail -n +3 "\$0"
set superusers="$user"
password_pbkdf2 $user $hash
menuentry_id_option="--unrestricted \$menuentry_id_option"
END
if [[ $suse ]]; then
	chmod 0600 /boot/grub2/grub.cfg
	grub2-mkconfig -o /boot/grub2/grub.cfg
	exit
fi
chmod 0600 /boot/grub/grub.cfg
update-grub
