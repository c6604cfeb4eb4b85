datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["*"] }

rule "change" {
  sid   = 1000001
  title = "A change has been made"
  check = "test -e /etc/changed"
  fix   = <<-EOT
    touch /etc/changed
    chage --lastday 2090-01-01 --maxdays 365 reports
  EOT
}
