datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["*"] }

rule "change" {
  sid   = 1000001
  title = "A change has been made"
  check = "test -e /etc/changed"
  fix   = <<-EOT
    touch /etc/changed
    echo 'install overlay /bin/false' >/etc/modprobe.d/overlay.conf
  EOT
}
