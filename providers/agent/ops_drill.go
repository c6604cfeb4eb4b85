package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/exercise"
	"remedy/providers/agent/rpc"
)

const (
	opDrill   rpc.Op[exercise.Drill, exercise.Outcome] = "drill"
	opProvoke rpc.Op[plan.Step, converge.Execution]    = "provoke"
	opDetect  rpc.Op[detectRequest, Detection]         = "detect"
)

type detectRequest struct {
	Step  plan.Step
	Since time.Time
}

// Detection is one run of a detector's command.
type Detection struct {
	// Execution.Output is the end of its standard error.
	converge.Execution
	Alerts []Alert
	// Malformed describes the first line that is not a JSON object with a sid.
	Malformed string
	// Since is what the command was given as REMEDY_SINCE.
	Since time.Time
}

// Alert is one line that a detector printed. The line itself, which may quote anything, stays on the host.
type Alert struct {
	SID  sid.SID
	Line scap.Digest
}

func (d *Detection) parse(stdout string, r *redact.Redactor) {
	d.Output = r.Output(d.Output)
	for line := range strings.Lines(strings.TrimPrefix(stdout, "\ufeff")) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		var fields struct {
			SID json.Number `json:"sid"`
		}
		err := json.Unmarshal([]byte(line), &fields)
		if n, notNumber := strconv.Atoi(fields.SID.String()); err == nil && notNumber == nil {
			d.Alerts = append(d.Alerts, Alert{sid.SID(n), scap.DigestOf(line)})
		} else if d.Malformed == "" {
			d.Malformed = fmt.Sprintf("%.120q, which is not a JSON object with a sid", r.Output(line))
		}
	}
}

// Drill runs a rule's drill in a sandbox of its own. The agent runs a few at once, and queues the rest.
func (c *Client) Drill(ctx context.Context, d exercise.Drill) (exercise.Outcome, error) {
	return opDrill.Call(ctx, c.rpc, d)
}

// Provoke runs a script on the host itself, as a fix is run. It needs a lease and a checkpoint.
func (c *Client) Provoke(ctx context.Context, step plan.Step) (converge.Execution, error) {
	return opProvoke.Call(ctx, c.rpc, step)
}

// Detect runs a detector's command. A zero since means now, by the host's clock.
func (c *Client) Detect(ctx context.Context, step plan.Step, since time.Time) (Detection, error) {
	return opDetect.Call(ctx, c.rpc, detectRequest{step, since})
}
