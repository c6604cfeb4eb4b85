package scap

import (
	"iter"

	"remedy/config/scap/oval"
)

// Texts yields what the checks name: their patterns, paths, values and commands. Evidence may quote the words of these.
func (c *Checks) Texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		var texts []string
		for _, doc := range c.OVAL {
			texts = appendOVALTexts(texts, doc)
		}
		for i := range c.Rules {
			texts = c.Rules[i].Check.appendTexts(texts)
		}
		for _, text := range texts {
			if !yield(text) {
				return
			}
		}
	}
}

func (c *Check) appendTexts(texts []string) []string {
	switch {
	case c.OVAL != nil:
		for _, export := range c.OVAL.Exports {
			texts = append(texts, export.Value)
		}
	case c.Complex != nil:
		for i := range c.Complex.Children {
			texts = c.Complex.Children[i].appendTexts(texts)
		}
	case c.Shell != nil:
		texts = append(texts, c.Shell.Command)
	}
	return texts
}

func appendOVALTexts(texts []string, doc *oval.Document) []string {
	for _, object := range doc.Objects {
		texts = append(texts, string(object.Kind), string(object.ID))
		for _, entity := range object.Entities {
			texts = append(texts, entity.Name, entity.Value)
		}
	}
	for _, state := range doc.States {
		for _, entity := range state.Entities {
			texts = append(texts, entity.Name, entity.Value)
		}
	}
	for _, variable := range doc.Variables {
		texts = append(append(texts, string(variable.ID)), variable.Values...)
		texts = appendComponentTexts(texts, variable.Component)
	}
	return texts
}

func appendComponentTexts(texts []string, c *oval.Component) []string {
	if c == nil {
		return texts
	}
	texts = append(texts, string(c.Function), c.Literal)
	for _, operand := range c.Operands {
		texts = appendComponentTexts(texts, operand)
	}
	return texts
}
