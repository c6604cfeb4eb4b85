package effect

import (
	"strconv"

	"remedy/providers/system/pam"
)

// pamState is what matters of a way through a stack on which nothing has failed for good.
type pamState struct {
	// succeeded says that some module's success counts. With none, PAM refuses.
	succeeded bool
	// byPassword says that pam_unix has succeeded.
	byPassword bool
}

// passes reports whether the stack can succeed while the lines that fails picks fail. Any other module may go either way.
func passes(stack []pam.Line, byPassword bool, fails func(pam.Line) bool) bool {
	for end := range follow(stack, pamState{}, fails) {
		if end.succeeded && (end.byPassword || !byPassword) {
			return true
		}
	}
	return false
}

// follow returns the states in which the stack can end without a failure. PAM only jumps forward, so one pass finds all.
func follow(stack []pam.Line, start pamState, fails func(pam.Line) bool) map[pamState]bool {
	at := make([]map[pamState]bool, len(stack)+1)
	for i := range at {
		at[i] = map[pamState]bool{}
	}
	at[0][start] = true
	for i, line := range stack {
		for state := range at[i] {
			if line.Module == "" {
				for end := range follow(line.Substack, state, fails) {
					at[i+1][end] = true
				}
				continue
			}
			for _, way := range waysOf(line, state, fails(line)) {
				at[min(i+1+way.skip, len(stack))][way.state] = true
			}
		}
	}
	return at[len(stack)]
}

// pamWay is how a stack goes on after a module.
type pamWay struct {
	state pamState
	skip  int
}

func waysOf(l pam.Line, state pamState, mustFail bool) (ways []pamWay) {
	const toTheEnd = 1 << 20
	goOn := func(action string, state pamState, succeeded bool) {
		skip, err := strconv.Atoi(action)
		switch {
		case err == nil || action == "ignore" || action == "reset":
			ways = append(ways, pamWay{state, max(skip, 0)})
		case succeeded && (action == "ok" || action == "done"):
			state.succeeded = true
			ways = append(ways, pamWay{state, map[string]int{"done": toTheEnd}[action]})
		}
	}
	if l.Module != "pam_permit.so" {
		goOn(l.OnFailure, state, false)
	}
	if l.Module != "pam_deny.so" && !mustFail {
		state.byPassword = state.byPassword || l.Module == "pam_unix.so"
		goOn(l.OnSuccess, state, true)
	}
	return ways
}
