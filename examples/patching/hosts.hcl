host "web1" {
  address = "web1.example.com"
  tags    = ["web"]
}

host "db1" {
  address = "db1.example.com"
  tags    = ["database"]
}
