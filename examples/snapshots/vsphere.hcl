# govc takes its address and credentials from GOVC_URL, GOVC_USERNAME and GOVC_PASSWORD.
# A virtual machine must have its host's name.
snapshot "command" "vsphere" {
  create  = "govc snapshot.create -vm \"$REMEDY_HOST\" -m=true $REMEDY_SNAPSHOT >&2"
  restore = "govc snapshot.revert -vm \"$REMEDY_HOST\" $REMEDY_SNAPSHOT"
  delete  = "govc snapshot.remove -vm \"$REMEDY_HOST\" $REMEDY_SNAPSHOT"
  list    = "govc snapshot.tree -vm \"$REMEDY_HOST\" -c=false"
}
