#!/bin/bash
# last-state.sh DIR: fetches DIR/state.json from the latest nightly scan that left one.
# Only the default branch has scheduled runs, so no other branch, tag or fork can supply the state.
set -euo pipefail

# A scan that found drift has failed, and its state is as good as any.
runs=$(gh run list --workflow scan.yml --event schedule --status completed --limit 10 --json databaseId,conclusion \
	--jq '.[] | select(.conclusion == "success" or .conclusion == "failure") | .databaseId')
for run in $runs; do
	if gh run download "$run" --name state --dir "$1"; then
		exit 0
	fi
done
echo "No nightly scan has left a state yet." >&2
exit 3
