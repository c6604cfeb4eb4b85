package effect

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// pamLine is a module in a stack, or a substack.
type pamLine struct {
	place     string
	module    string
	arguments []string
	// onSuccess and onFailure are actions of pam.conf(5): ok, done, bad, die, ignore, or how many lines to skip.
	onSuccess, onFailure string
	substack             []pamLine
}

var pamEntry = regexp.MustCompile(`^-?(\w+)\s+(\[[^\]]*\]|\w+)\s+(\S+)(.*)$`)

// readStack returns the lines of one kind, such as auth, with what they include.
func readStack(service, kind string, depth int) (stack []pamLine) {
	const deepest = 16
	if depth > deepest {
		return nil
	}
	file := service
	if !path.IsAbs(file) {
		if file = "/etc/pam.d/" + service; !exists(file) {
			file = "/usr/lib/pam.d/" + service
		}
	}
	begun := ""
	for i, text := range linesOf(file) {
		text, _, _ = strings.Cut(begun+text, "#")
		if start, goesOn := strings.CutSuffix(text, `\`); goesOn {
			begun = start + " "
			continue
		}
		begun = ""
		if included, ok := strings.CutPrefix(text, "@include"); ok {
			text = kind + " include " + included
		}
		m := pamEntry.FindStringSubmatch(text)
		if m == nil || !strings.EqualFold(m[1], kind) {
			continue
		}
		line := pamLine{place: fmt.Sprintf("%s:%d", file, i+1), module: m[3], arguments: strings.Fields(m[4])}
		switch control := strings.ToLower(m[2]); control {
		case "include":
			stack = append(stack, readStack(line.module, kind, depth+1)...)
		case "substack":
			stack = append(stack, pamLine{substack: readStack(line.module, kind, depth+1)})
		default:
			line.onSuccess, line.onFailure = actionsOf(control)
			stack = append(stack, line)
		}
	}
	return stack
}

func actionsOf(control string) (onSuccess, onFailure string) {
	switch control {
	case "required":
		return "ok", "bad"
	case "requisite":
		return "ok", "die"
	case "sufficient":
		return "done", "ignore"
	case "optional":
		return "ok", "ignore"
	}
	actions := map[string]string{}
	for pair := range strings.FieldsSeq(strings.Trim(control, "[]")) {
		result, action, _ := strings.Cut(pair, "=")
		actions[result] = action
	}
	return cmp.Or(actions["success"], actions["default"], "bad"), cmp.Or(actions["auth_err"], actions["default"], "bad")
}

func flatten(stack []pamLine) (lines []pamLine) {
	for _, line := range stack {
		lines = append(append(lines, line), flatten(line.substack)...)
	}
	return lines
}

// pamState is what matters of a way through a stack on which nothing has failed for good.
type pamState struct {
	// succeeded says that some module's success counts. With none, PAM refuses.
	succeeded bool
	// byPassword says that pam_unix has succeeded.
	byPassword bool
}

// passes reports whether the stack can succeed while the lines that fails picks fail. Any other module may go either way.
func passes(stack []pamLine, byPassword bool, fails func(pamLine) bool) bool {
	for end := range follow(stack, pamState{}, fails) {
		if end.succeeded && (end.byPassword || !byPassword) {
			return true
		}
	}
	return false
}

// follow returns the states in which the stack can end without a failure. PAM only jumps forward, so one pass finds all.
func follow(stack []pamLine, start pamState, fails func(pamLine) bool) map[pamState]bool {
	at := make([]map[pamState]bool, len(stack)+1)
	for i := range at {
		at[i] = map[pamState]bool{}
	}
	at[0][start] = true
	for i, line := range stack {
		for state := range at[i] {
			if line.module == "" {
				for end := range follow(line.substack, state, fails) {
					at[i+1][end] = true
				}
				continue
			}
			for _, way := range line.ways(state, fails(line)) {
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

func (l pamLine) ways(state pamState, mustFail bool) (ways []pamWay) {
	const toTheEnd = 1 << 20
	module := path.Base(l.module)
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
	if module != "pam_permit.so" {
		goOn(l.onFailure, state, false)
	}
	if module != "pam_deny.so" && !mustFail {
		state.byPassword = state.byPassword || module == "pam_unix.so"
		goOn(l.onSuccess, state, true)
	}
	return ways
}
