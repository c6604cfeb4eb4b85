package plan

import "iter"

// Texts yields what the steps say they write and run. A reviewer reads all of it, so a host may quote its words.
func Texts(steps ...Step) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range steps {
			if !yield(steps[i].Whole()) {
				return
			}
		}
	}
}
