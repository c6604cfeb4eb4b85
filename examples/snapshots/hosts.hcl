# One host for each recipe. Copy the recipe that you need into your own configuration.
datastream "baseline" { path = "builtin:baseline" }

profile "baseline" {}

host "on-proxmox" {
  address  = "192.0.2.1"
  snapshot = snapshot.command.proxmox
  vars     = { node = "pve1.example.com", vmid = "101" }
}

host "on-vsphere" {
  address  = "192.0.2.2"
  snapshot = snapshot.command.vsphere
}

host "on-ec2" {
  address  = "192.0.2.3"
  snapshot = snapshot.command.ec2
  vars     = { instance = "i-0123456789abcdef0" }
}
