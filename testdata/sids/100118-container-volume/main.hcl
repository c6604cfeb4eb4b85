datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["*"] }

rule "change" {
  sid   = 1000001
  title = "A change has been made"
  check = "test -e /etc/changed"
  fix   = <<-EOT
    touch /etc/changed
    chmod o-w /var/lib/docker/volumes/data/file
  EOT
}
