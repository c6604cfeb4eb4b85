host "web1" { address = "web1.example.com" }

rule "no_floppy" {
  sid   = 1000001
  check = "test -e /etc/modprobe.d/floppy.conf"
  fix   = "echo blacklist floppy >/etc/modprobe.d/floppy.conf"
}
