# This saves the root volume only, as a power cut would leave it. Other volumes keep their data through a restore, and
# the replaced volume is left detached, for you to inspect and delete. Each host needs vars.instance.
snapshot "command" "ec2" {
  timeout = "45m"

  create = <<-EOT
    instance() {
      aws ec2 describe-instances --instance-ids ${self.vars.instance} --query "Reservations[0].Instances[0].$1" --output text
    }
    root=$(instance RootDeviceName)
    volume=$(instance "BlockDeviceMappings[?DeviceName=='$root'].Ebs.VolumeId")
    id=$(aws ec2 create-snapshot --volume-id "$volume" --description "$REMEDY_SNAPSHOT" --query SnapshotId --output text \
      --tag-specifications "ResourceType=snapshot,Tags=[{Key=remedy-host,Value=$REMEDY_HOST}]")
    # "aws ec2 wait" would give up after 10 minutes, whatever the timeout above says.
    while :; do
      state=$(aws ec2 describe-snapshots --snapshot-ids "$id" --query 'Snapshots[0].State' --output text)
      case $state in completed) break ;; error) exit 1 ;; esac
      sleep 5
    done
    echo "$id"
  EOT

  restore = <<-EOT
    task=$(aws ec2 create-replace-root-volume-task --instance-id ${self.vars.instance} \
      --snapshot-id "$REMEDY_SNAPSHOT_ID" --query ReplaceRootVolumeTask.ReplaceRootVolumeTaskId --output text)
    while sleep 5; do
      state=$(aws ec2 describe-replace-root-volume-tasks --replace-root-volume-task-ids "$task" \
        --query 'ReplaceRootVolumeTasks[0].TaskState' --output text)
      case $state in succeeded) exit 0 ;; fail*) exit 1 ;; esac
    done
  EOT

  delete = "aws ec2 delete-snapshot --snapshot-id $REMEDY_SNAPSHOT_ID"

  list = <<-EOT
    aws ec2 describe-snapshots --owner-ids self --filters "Name=tag:remedy-host,Values=$REMEDY_HOST" \
      --query 'Snapshots[].[Description,SnapshotId]' --output text
  EOT
}
