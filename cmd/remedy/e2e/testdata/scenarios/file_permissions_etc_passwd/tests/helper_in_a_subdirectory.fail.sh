#!/bin/bash
# packages = audit,pam
source "$SHARED/modes/world.sh" && open_to_all /etc/passwd
