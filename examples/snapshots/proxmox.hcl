# Proxmox limits names to 40 characters, so the name goes in the description and a hash of it serves as the id.
# Each host needs vars.node and vars.vmid.
snapshot "command" "proxmox" {
  create  = <<-EOT
    id=r$(printf %s "$REMEDY_SNAPSHOT" | shasum | cut -c1-16)
    ssh root@${self.vars.node} qm snapshot ${self.vars.vmid} "$id" --vmstate 1 --description "$REMEDY_SNAPSHOT" >&2
    echo "$id"
  EOT
  restore = "ssh root@${self.vars.node} qm rollback ${self.vars.vmid} $REMEDY_SNAPSHOT_ID"
  delete  = "ssh root@${self.vars.node} qm delsnapshot ${self.vars.vmid} $REMEDY_SNAPSHOT_ID"
  list    = <<-EOT
    json=$(ssh root@${self.vars.node} pvesh get /nodes/localhost/qemu/${self.vars.vmid}/snapshot --output-format json)
    printf %s "$json" | jq -r '.[] | "\(.description // "" | rtrimstr("\n")) \(.name)"'
  EOT
}
