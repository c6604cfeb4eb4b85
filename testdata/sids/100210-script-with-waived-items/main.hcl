datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["encrypt_partitions"] }
host "web1" { address = "web1.example.com" }

waiver "accounts_tmout" {
  items   = ["backup"]
  reason  = "Its sessions are long."
  expires = "never"
}
