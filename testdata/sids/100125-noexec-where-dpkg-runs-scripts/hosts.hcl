host "web1" { address = "web1.example.com" }
