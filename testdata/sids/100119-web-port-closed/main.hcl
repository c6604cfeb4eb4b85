datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["*"] }

rule "change" {
  sid   = 1000001
  title = "A change has been made"
  check = "test -e /etc/changed"
  fix   = <<-EOT
    touch /etc/changed
    nft add table inet filter
    nft 'add chain inet filter input { type filter hook input priority 0; policy drop; }'
    nft add rule inet filter input ct state established accept
    nft add rule inet filter input tcp dport 22 accept
  EOT
}
