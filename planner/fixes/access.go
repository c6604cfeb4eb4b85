package fixes

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap/oval"
	"remedy/planner/edit"
)

// modeBit gives the bit that a field of a file's state stands for, or zero.
func modeBit(field string) edit.Mode {
	fields := []string{"oexec", "owrite", "oread", "gexec", "gwrite", "gread", "uexec", "uwrite", "uread", "sticky", "sgid", "suid"}
	if i := slices.Index(fields, field); i >= 0 {
		return 1 << i
	}
	return 0
}

// fileAccess covers a rule that tests only the modes and owners of files, and wants the same of all.
func fileAccess(rule Rule, c *Check) []edit.Edit {
	if !rule.is("file_*", "dir_*", "directory_*", "permissions_local_var_log", "root_permissions_syslibrary_files") {
		return nil
	}
	// systemd-tmpfiles would set these files back at each boot, which the content's script sees to.
	if strings.Contains(rule.Script, "tmpfiles") {
		return nil
	}
	var all *edit.Access
	for _, test := range c.tests() {
		mustBeMade := test.Existence != oval.NoneExist && test.Existence != oval.AnyExist && c.field(c.Objects[test.Object], "filepath") != ""
		if test.Kind != "file" || mustBeMade {
			return nil
		}
		one := c.access(test)
		if reflect.DeepEqual(one, edit.Access{InHomes: one.InHomes}) || all != nil && !reflect.DeepEqual(one, *all) {
			return nil
		}
		all = &one
	}
	if all == nil {
		return nil
	}
	// The rules for all other logs allow adm and syslog too, who should gain nothing by the fix.
	switch rule.ID {
	case "file_ownerships_var_log":
		all.Users = []string{"0"}
	case "file_groupownerships_var_log":
		all.Groups = []string{"0"}
	}
	return []edit.Edit{{Access: all}}
}

// access reads what a test wants: either no file may be left after its filters, or each must have its state.
func (c *Check) access(test *oval.Test) (a edit.Access) {
	object := c.Objects[test.Object]
	if dir, _ := entityOf(object.Entities, "path"); dir.Variable != "" {
		a.InHomes = slices.ContainsFunc(c.behind(dir.Variable), func(source *oval.Object) bool {
			return source.Kind == "password" || c.reads(source, "/etc/passwd")
		})
	}
	if test.Existence != oval.NoneExist {
		for _, id := range test.States {
			c.allow(&a, c.States[id])
		}
		return a
	}
	for _, filter := range object.Filters {
		if filter.Include {
			forbid(&a, c.States[filter.State])
		} else if a.Clear == 0 {
			// A second state with modes is another way to pass, and the first will do.
			c.allow(&a, c.States[filter.State])
		}
	}
	return a
}

// allow makes a bring files into a state.
func (c *Check) allow(a *edit.Access, state *oval.State) {
	for _, entity := range state.Entities {
		switch {
		case entity.Operation != oval.Equals:
		case entity.Name == "user_id":
			a.Users = append(a.Users, c.names(entity)...)
		case entity.Name == "group_id":
			a.Groups = append(a.Groups, c.names(entity)...)
		case entity.Value == "false":
			a.Clear |= modeBit(entity.Name)
		}
	}
}

// forbid makes a take files out of a state.
func forbid(a *edit.Access, state *oval.State) {
	for _, entity := range state.Entities {
		switch {
		case entity.Name == "sticky" && entity.Value == "false":
			// A directory that all may write to is meant to stay so.
			a.Clear, a.Set = 0, modeBit("sticky")
			return
		case entity.Value == "true":
			a.Clear |= modeBit(entity.Name)
		case entity.Name == "user_id" && spares(entity, "0"):
			a.Users = []string{"0"}
		case entity.Name == "group_id" && spares(entity, "0"):
			a.Groups = []string{"0"}
		}
	}
}

func spares(entity oval.Entity, id string) bool {
	return entity.Variable == "" && (entity.Operation == oval.NotEqual && entity.Value == id || entity.Operation == oval.GreaterThanOrEqual && entity.Value != id)
}

var recordName = regexp.MustCompile(`^\^([\w-]+):`)

// names gives the number that an entity holds, or the names whose numbers it looks up.
func (c *Check) names(entity oval.Entity) (names []string) {
	if id, known := c.text(entity); known {
		return []string{id}
	}
	for _, source := range c.behind(entity.Variable) {
		if user, ok := entityOf(source.Entities, "username"); ok && user.Operation == oval.Equals && user.Value != "" {
			names = append(names, user.Value)
		} else if m := recordName.FindStringSubmatch(c.field(source, "pattern")); m != nil {
			names = append(names, m[1])
		}
	}
	return slices.Compact(names)
}
