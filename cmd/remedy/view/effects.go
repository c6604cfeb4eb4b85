package view

import (
	"strings"

	"remedy/planner/state"
)

func effectLines(style Style, fix *state.RehearsedFix) []string {
	var lines []string
	for _, name := range fix.Installed {
		lines = append(lines, style.Green("+ package "+Line(name)))
	}
	for _, name := range fix.Removed {
		lines = append(lines, style.Red("- package "+Line(name)))
	}
	lines = append(append(lines, accountLines(fix.Accounts)...), portLines(fix.Ports)...)
	for _, file := range fix.Files {
		lines = append(lines, fileLines(style, file)...)
	}
	for _, summary := range fix.Bulk {
		lines = append(lines, style.Yellow("~ ")+Line(summary))
	}
	for _, effect := range fix.Effects {
		lines = append(lines, style.Cyan("> ")+Line(string(effect.Kind)+": "+effect.Detail))
	}
	if len(fix.Breaks) > 0 {
		lines = append(lines, "breaks: "+ruleList(fix.Breaks))
	}
	if len(fix.Enables) > 0 {
		lines = append(lines, "makes applicable: "+ruleList(fix.Enables))
	}
	return lines
}

func predictionLines(style Style, prediction state.Prediction) []string {
	switch prediction {
	case state.WillPass:
		return []string{style.Green("will pass")}
	case state.AfterApply:
		return []string{style.Faint("result known after apply")}
	default:
		return nil // a finding says that it will fail
	}
}

func fileLines(style Style, file state.FileChange) []string {
	path := Line(file.Path)
	heading := style.Yellow("~ " + path)
	switch file.Action {
	case state.Created:
		heading = style.Green("+ " + path)
	case state.Deleted:
		heading = style.Red("- " + path)
	case state.Modified:
	}
	if len(file.Notes) > 0 {
		heading += "  (" + Line(strings.Join(file.Notes, "; ")) + ")"
	}
	diff := splitSafe(file.Diff)
	if file.Action == state.Created && len(diff) > 0 && strings.HasPrefix(diff[0], "@@ -0,0 ") {
		diff = diff[1:]
	}
	for i, line := range diff {
		switch {
		case strings.HasPrefix(line, "+"):
			diff[i] = style.Green(line)
		case strings.HasPrefix(line, "-"):
			diff[i] = style.Red(line)
		case strings.HasPrefix(line, "@@"):
			diff[i] = style.Faint(line)
		}
	}
	return append([]string{heading}, indent(4, diff)...)
}
