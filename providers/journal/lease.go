package journal

import (
	"fmt"
	"time"

	"remedy/config/base/errcode"
)

// Errors about the lease.
var (
	ErrLocked    = errcode.New("locked", "the host is locked by another run")
	ErrLeaseLost = errcode.New("lease-lost", "this run no longer holds the host's lock")
)

// returnGrace is how long a contender gives a holder that has ordered a reboot to come back.
// The contender has logged in, so the holder can too, however long the boot took.
const returnGrace = 10 * time.Second

// Lease is a run's claim on a host. It is kept on the host's disk, and so outlasts a reboot.
// It expires with its holder's connection, so no clock has a say.
type Lease struct {
	Run    RunID     `json:"run"`
	Holder string    `json:"holder"`
	Since  time.Time `json:"since"` // for people only
	// Leaving is the id of the boot in which the holder ordered a reboot, until it is back in another.
	Leaving string `json:"leaving,omitempty"`
}

func (l Lease) String() string {
	return fmt.Sprintf("run %s of %s since %s", l.Run, l.Holder, l.Since.Format(time.RFC3339))
}

// Grace is how long the holder must have had no agent on the host before another run may take the lease.
func (l Lease) Grace() time.Duration {
	if l.Leaving != "" {
		return returnGrace
	}
	return 0
}
