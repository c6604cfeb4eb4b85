host "db1" { address = "db1.example.com" }
updates "security" {}
family "kernel" { accept = [100120] }
