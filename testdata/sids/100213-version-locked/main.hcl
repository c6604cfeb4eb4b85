host "db1" { address = "db1.example.com" }
updates "security" {}
