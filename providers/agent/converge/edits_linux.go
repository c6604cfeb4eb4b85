package converge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"remedy/config/base/redact"
	"remedy/config/base/shell"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/providers/system/editor"
)

// maxSpared bounds a list that a plan stores and prints.
const maxSpared = 200

// edit carries out a step's edits in this process, and the programs that they need as it would a script.
// Like a script's failure, theirs is part of the output: only the re-check judges a fix.
func (s Shell) edit(ctx context.Context, step *plan.Step, output io.Writer) Execution {
	redactor := redact.From(ctx)
	redactor.Learn(editor.Texts())
	notes := ownWords{output, redactor}
	e := editor.Editor{
		Except:   step.Except,
		Notes:    notes,
		Unbooted: s.Unbooted,
		Found: func(ctx context.Context) ([]string, error) {
			if s.Offenders == nil {
				return nil, errors.New("no check is loaded that could name the files")
			}
			return s.Offenders(ctx, step.Rule)
		},
		Run: func(ctx context.Context, args ...string) error {
			exitCode, err := s.bash(ctx, step, shell.Join(args), output)
			if err == nil && exitCode != 0 {
				err = fmt.Errorf("%s failed with status %d", strings.Join(args, " "), exitCode)
			}
			return err
		},
	}
	if err := e.Apply(ctx, step.Edits); err != nil {
		fmt.Fprintln(notes, err)
		return Execution{ExitCode: 1}
	}
	spared := e.Spared()
	spared = spared[:min(len(spared), maxSpared)]
	for i, item := range spared {
		spared[i] = edit.Item(redactor.String(string(item)))
	}
	return Execution{Spared: spared}
}

// ownWords writes sentences of remedy's own, which name files and accounts but quote nothing, and so need no eliding.
type ownWords struct {
	io.Writer
	redactor *redact.Redactor
}

func (w ownWords) Write(text []byte) (int, error) {
	w.redactor.Learn(slices.Values([]string{string(text)}))
	return w.Writer.Write(text)
}
