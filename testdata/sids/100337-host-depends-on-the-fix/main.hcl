datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["encrypt_partitions"] }
host "web1" { address = "web1.example.com" }
