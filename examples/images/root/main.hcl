# Hardens the image that is mounted at /mnt/image on this machine:
#
#   sudo remedy apply

datastream "ssg" {
  path = "ssg-debian13-ds.xml"
}

profile "cis_level2_server" {}

host "image" {
  root = "/mnt/image"
}
