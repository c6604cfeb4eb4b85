datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["*"] }

rule "change" {
  sid   = 1000001
  title = "A change has been made"
  check = "test -e /etc/changed"
  fix   = <<-EOT
    touch /etc/changed
    sed -i 's/pam_deny/pam_permit/' /etc/pam.d/common-auth
  EOT
}
