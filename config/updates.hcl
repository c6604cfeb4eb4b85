# The built-in families of updates, in the order in which they are installed. Each takes the packages that are
# built from the sources which it lists, and the last takes all the rest.

family "web" {
  sources = ["nginx*", "libnginx-*", "apache2", "libapache2-*", "httpd", "mod_*", "apr", "apr-util", "haproxy", "lighttpd", "caddy",
  "varnish", "squid", "tomcat*", "jetty*", "uwsgi*"]
}

family "runtimes" {
  sources = ["python*", "pypy*", "php*", "perl*", "lib*-perl", "ruby*", "node*", "openjdk-*", "java-*", "golang*", "lua*", "erlang*",
  "dotnet*", "mono", "tcl*"]
}

family "database" {
  sources = ["postgresql*", "libpq", "pgbouncer", "mariadb*", "MariaDB*", "galera*", "mysql*", "percona-*", "redis", "valkey", "mongodb*",
  "memcached", "sqlite*", "etcd", "elasticsearch", "opensearch", "influxdb*", "openldap*", "rabbitmq-server"]
}

family "network" {
  sources = ["bind", "bind9*", "unbound", "dnsmasq", "*dhcp*", "NetworkManager*", "network-manager*", "netplan*", "ifupdown*", "wicked",
    "iproute*", "iputils", "net-tools", "iptables", "nftables", "firewalld", "ufw", "openvpn", "*swan", "wireguard*", "chrony", "ntp*",
  "curl", "wget", "rsync", "samba", "nfs-utils", "postfix", "exim*", "dovecot", "net-snmp", "frr", "keepalived"]
}

family "audit" {
  sources = ["audit", "audit-secondary", "rsyslog", "syslog-ng", "logrotate", "aide", "fapolicyd", "usbguard", "openscap"]
}

family "ssh" {
  sources = ["openssh*", "libssh*", "dropbear"]
}

family "cryptography" {
  sources = ["openssl*", "gnutls*", "nss", "nspr", "nettle", "libnettle", "libgcrypt*", "libtasn1*", "libsodium", "gnupg*", "gpg2", "krb5",
  "heimdal", "p11-kit", "ca-certificates*", "crypto-policies", "cryptsetup"]
}

family "core" {
  sources = ["glibc", "systemd", "dbus*", "pam", "sudo*", "shadow*", "sssd", "polkit", "policykit-1", "util-linux", "coreutils", "bash", "dash",
    "gcc*", "zlib", "xz*", "bzip2", "libzstd", "zstd", "tar", "gzip", "expat", "libxml2", "pcre*", "libcap*", "libselinux", "selinux-policy",
    "apparmor", "apt", "dpkg", "rpm", "dnf*", "libdnf", "libsolv", "zypper", "libzypp", "lvm2", "e2fsprogs", "xfsprogs", "kmod", "cron*",
  "base-files", "tzdata", "initramfs-tools", "dracut"]
}

family "kernel" {
  sources = ["linux", "linux-signed*", "linux-meta*", "linux-hwe*", "linux-aws*", "linux-azure*", "linux-gcp*", "linux-firmware", "firmware-*",
  "kernel*", "*microcode*", "ucode-*", "grub*", "shim*", "systemd-boot*"]
  wait = "10m"
}

family "other" {
  sources = ["*"]
}
