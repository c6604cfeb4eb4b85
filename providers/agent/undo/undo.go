// Package undo is the part of the agent that can take back what fixes did to a host.
//
// A Session holds the host's lease. Its Checkpoint copies /etc and notes packages, units and
// live settings. Its Watch runs a fix so that every other file is copied just before the fix
// changes it. Restore puts all of that back, and the watchdog does the same when the
// controller goes away. Start with Session. Package wire has what it takes and returns.
package undo

// HelperVerb is the hidden verb with which this package starts the running program again. See Helper.
const HelperVerb = "undo-helper"
