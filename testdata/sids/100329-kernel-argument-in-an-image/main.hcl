datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["encrypt_partitions"] }
host "web1" { root = "." }
