# Hardens the system that remedy runs on. The Containerfile beside it does so in a build.

datastream "ssg" {
  path = "ssg-debian13-ds.xml"
}

profile "cis_level2_server" {}

host "image" {
  local = true
}
