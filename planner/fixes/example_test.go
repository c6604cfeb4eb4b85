package fixes

import "testing"

func TestExample(t *testing.T) {
	for name, tc := range map[string]struct {
		pattern   string
		markGroup bool
		want      string
	}{
		"spaces and anchors":        {`^\s*install\s+x\h+(/bin/false|/bin/true)$`, false, "install x /bin/false"},
		"the spelling is kept":      {`^(?i)MaxTries(?-i)[ \t]+(.+?)[ \t]*(?:$|#)`, true, "MaxTries " + captured},
		"a look-ahead is dropped":   {`^(?!#|(x))a\.b.c`, false, "a.b.c"},
		"what is optional is left":  {`a0=(?:0x)?0(,[rx])*`, false, "a0=0"},
		"any text is not made up":   {`key=\S+ n=\d{2,} m=.+`, false, "key=" + anything + " n=" + anything + " m=" + anything},
		"what cannot be read gives": {`(a)\1`, false, ""},
	} {
		if got := squeeze(example(tc.pattern, tc.markGroup)); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
