// Package daemons validates the configuration of the daemons in platform.Daemons, and has them read it again.
// Start at Validate.
package daemons
