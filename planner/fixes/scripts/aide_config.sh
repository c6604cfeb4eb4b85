# shellcheck shell=bash
[[ -x /usr/bin/aide ]] || apt-get install -y aide || exit
[[ -d /var/lib/aide ]] || mkdir -m 0700 /var/lib/aide
[[ -e /etc/aide/aide.conf ]] || put_file 0600 /etc/aide/aide.conf <<'END'
database_in=file:/var/lib/aide/aide.db
database_out=file:/var/lib/aide/aide.db.new
gzip_dbout=yes
num_workers=100%

OwnerMode = ftype+p+u+g+acl
InodeData = OwnerMode+n+l+selinux+xattrs
Everything = InodeData+i+s+m+c+sha512

# A directory's times say nothing that its entries do not.
/etc d InodeData
/usr d InodeData
/boot Everything
/etc Everything
/opt Everything
/usr Everything
/(bin|sbin|lib|lib32|lib64)(/|$) Everything
/root InodeData
/root/\.ssh Everything
/var/spool/cron Everything
/var/log$ InodeData
!/etc/(mtab|resolv\.conf|adjtime)$
END
