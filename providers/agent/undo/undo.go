// Package undo records what each fix changes on a host, and takes that difference out again.
//
// A Store has a directory for each run, in that one for each checkpoint, and in that a record for each fix. While a
// fix runs, its Recording saves a before-image of each file just before the fix changes it, and notes the file again
// as soon as that write is over. An undo merges those differences, reversed, into what is there now, so it keeps
// what others wrote before, during and after the run.
//
// Start with Store, then Recording for the way in and undoing for the way back. The package knows nothing of
// leases or the watchdog: package keeper decides who may call it, and when.
package undo
