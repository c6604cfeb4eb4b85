// Package keeper holds a host's lease, writes its journal and runs its watchdog. It decides who may change the host,
// and when package undo takes changes back. All that matters is on disk, so an agent may die at any step.
// Start with Session. Package keepertest has the contract that it shares with the scripted hosts of drills.
package keeper

// HelperVerb is the hidden verb with which this package starts the running program again. See Helper.
const HelperVerb = "undo-helper"
