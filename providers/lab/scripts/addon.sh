#!/bin/bash
# Follows install.sh, and makes files.tar of what that added or changed.
(cd tree && find etc usr var -cnewer ../started ! -path 'var/cache/*' ! -path 'var/log/*' ! -path 'usr/share/doc/*' -print0 |
	tar --create --numeric-owner --no-recursion --null --files-from -) >files.tar
rm -rf tree started
