package oscap

import (
	"fmt"
	"slices"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Overrule gives a native scan OpenSCAP's verdicts. The native evidence stays where the two agree.
func Overrule(native, judged state.Scan) state.Scan {
	verdicts := state.VerdictsOf(judged.Results)
	native.Results = slices.Clone(native.Results)
	for i, result := range native.Results {
		if verdict, ok := verdicts[result.Rule]; ok && verdict != result.Result {
			native.Results[i] = &state.Result{Rule: result.Rule, Result: verdict, Overruled: true, Reason: disagreement(result.Result, verdict)}
		}
	}
	return native
}

// Disagreements has a finding for each rule that both scans judged, and judged differently.
func Disagreements(native, judged state.Scan) []sid.Finding {
	verdicts := state.VerdictsOf(judged.Results)
	var findings []sid.Finding
	for _, result := range native.Results {
		if verdict, ok := verdicts[result.Rule]; ok && verdict != result.Result {
			findings = append(findings, sid.Finding{
				SID: sid.ScannersDisagree, Detail: fmt.Sprintf("%s: %s", result.Rule, disagreement(result.Result, verdict)),
			})
		}
	}
	return findings
}

func disagreement(native, judged scap.Verdict) string {
	return fmt.Sprintf("oscap gives %s, remedy's own scanner %s", judged, native)
}
