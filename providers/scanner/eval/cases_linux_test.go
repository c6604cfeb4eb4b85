package eval_test

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A behaviour is a check and its result on the fixture.
type behaviour struct {
	name, want string
	check      check
}

const (
	tfc      = "textfilecontent54"
	every    = `<instance datatype="int" operation="greater than or equal">1</instance>`
	nameless = `<filename xsi:nil="true"/>`
	none     = `check_existence="none_exist"`
	anyExist = `check_existence="any_exist"`
)

// bothAlternatives is a fault of OpenSCAP, which looks only below the directory that a pattern's text starts with.
const bothAlternatives = "a pattern's alternatives lie in different directories"

func pattern(p string) string { return `<pattern operation="pattern match">` + p + `</pattern>` }

func text(n int, file, p string, more ...string) part {
	return object(n, tfc, `<filepath>@/`+file+`</filepath>`+pattern(p)+every+strings.Join(more, ""))
}

func number(name, operation, value string) string {
	return fmt.Sprintf(`<%s datatype="int" operation="%s">%s</%[1]s>`, name, operation, value)
}

func field(n int, name string) string {
	return fmt.Sprintf(`<object_component object_ref="#o%d" item_field="%s"/>`, n, name)
}

func literal(value string) string { return `<literal_component>` + value + `</literal_component>` }

func integer(value string) string {
	return `<literal_component datatype="int">` + value + `</literal_component>`
}

func variable(n int) string { return fmt.Sprintf(`<variable_component var_ref="#v%d"/>`, n) }

// value tests the values of variable 1.
func value(entity string, parts ...part) check {
	return of("", append(parts, object(1, "variable", `<var_ref>#v1</var_ref>`), state(1, "variable", entity))...)
}

// computes is true if the component gives only the value.
func computes(component, want string, parts ...part) check {
	return value(`<value>`+want+`</value>`, append(parts, local(1, "string", component))...)
}

// counts is true if object 2 has n values of the field.
func counts(n int, name string, parts ...part) check {
	return computes(`<count>`+field(2, name)+`</count>`, fmt.Sprint(n), parts...)
}

func compares(found, datatype, operation, stated string) check {
	return value(fmt.Sprintf(`<value datatype="%s" operation="%s">%s</value>`, datatype, operation, stated), constant(1, "string", found))
}

func walk(behaviors, start, filename string) part {
	return object(2, "file", `<behaviors `+behaviors+`/><path>@/`+start+`</path>`+filename)
}

func logicBehaviours() []behaviour {
	a, missing := text(1, "conf", `^a=(\d+)$`), text(1, "missing", "a")
	is := func(n int, operation, v string) part { return state(n, tfc, number("subexpression", operation, v)) }
	thrice := func(operator, last string) check {
		return check{parts: []part{a}, criteria: `<criteria operator="` + operator + `"><criterion test_ref="#t1"/><criterion test_ref="#t1"/><criterion test_ref="#t1" negate="` + last + `"/></criteria>`}
	}
	return []behaviour{
		{"all items satisfy", "true", of("", a, is(1, "less than", "4"))},
		{"one item spoils all", "false", of("", a, is(1, "equals", "1"))},
		{"at least one", "true", of(`check="at least one"`, a, is(1, "equals", "3"))},
		{"only one of two", "false", of(`check="only one"`, a, is(1, "greater than", "0"))},
		{"none satisfy", "false", of(`check="none satisfy"`, a, is(1, "equals", "3"))},
		{"states joined by OR", "true", of(`state_operator="OR"`, a, is(1, "equals", "1"), is(2, "equals", "3"))},
		{"entities joined by OR", "false", of("", a, state(1, tfc, number("subexpression", "equals", "7")+`<filename>x</filename>`, `operator="OR"`))},
		{"only one exists", "false", of(`check_existence="only_one_exists"`, a)},
		{"nothing exists", "false", of(`check_existence="all_exist"`, missing)},
		{"none exist", "true", of(none, missing)},
		{"any_exist ignores the state of nothing", "true", of(anyExist, missing, is(1, "equals", "1"))},
		{"any_exist is true for an error", "true", of(anyExist, text(1, "conf", "a("))},
		{"a missing field is unknown", "unknown", of("", text(1, "conf", "^b"), is(1, "equals", "1"))},
		{"false and unknown give error for at least one", "error", of(`check="at least one"`, text(1, "conf", `^a=(1)|^b`), is(1, "equals", "2"))},
		{"XOR of three", "true", thrice("XOR", "false")},
		{"XOR of two", "false", thrice("XOR", "true")},
		{"ONE of three", "false", thrice("ONE", "false")},
		{"AND with a negation", "false", thrice("AND", "true")},
		{"negation keeps an error", "error", check{parts: []part{text(1, "conf", "a(")}, criteria: `<criteria negate="true"><criterion test_ref="#t1"/></criteria>`}},
	}
}

func datatypeBehaviours() []behaviour {
	return []behaviour{
		{"a leading zero is decimal", "true", compares("010", "int", "equals", "10")},
		{"space and sign before an int", "true", compares(" +5", "int", "greater than", "4")},
		{"text after an int", "error", compares("5s", "int", "equals", "5")},
		{"an int that overflows", "error", compares("99999999999999999999", "int", "greater than", "1")},
		{"bitwise and", "true", compares("7", "int", "bitwise and", "5")},
		{"bitwise or", "false", compares("7", "int", "bitwise or", "5")},
		{"floats", "true", compares("1.5", "float", "less than", "1.75")},
		{"yes is not true", "true", compares("yes", "boolean", "equals", "false")},
		{"strings have no order", "error", compares("b", "string", "greater than", "a")},
		{"letter case", "true", compares("Yes", "string", "case insensitive equals", "yES")},
		{"patterns are not anchored", "true", compares("abc", "string", "pattern match", "b")},
		{"a bad pattern", "error", compares("abc", "string", "pattern match", "(")},
		{"versions are numbers", "true", compares("9.10", "version", "greater than", "9.9.1")},
		{"a short version is padded", "true", compares("9", "version", "equals", "9.0")},
		{"rpm releases", "true", compares("0:1.2-10.el9", "evr_string", "greater than", "0:1.2-9.el9")},
		{"rpm tilde", "true", compares("0:1.2~rc1-1", "evr_string", "less than", "0:1.2-1")},
		{"no rpm epoch is below 0", "true", compares("2-1", "evr_string", "less than", "0:1-1")},
		{"Debian epochs", "true", compares("1:1.0-1", "debian_evr_string", "greater than", "0:9.9-1")},
		{"Debian tilde", "true", compares("0:1.0~b-1", "debian_evr_string", "less than", "0:1.0-1")},
		{"binary", "true", compares("0A", "binary", "equals", "0a")},
		{"an IPv4 subnet", "true", compares("192.0.2.7", "ipv4_address", "subset of", "192.0.2.0/255.255.255.0")},
		{"an IPv6 supernet", "false", compares("2001:db8::/64", "ipv6_address", "superset of", "2001:db8::/32")},
		{"IPv4 order", "true", compares("192.0.2.10", "ipv4_address", "greater than", "192.0.2.9")},
		{"the variable's datatype wins", "false", value(`<value datatype="int" var_ref="#v2"/>`, constant(1, "string", "01"), constant(2, "string", "1"))},
		{"var_check", "true", value(`<value var_ref="#v2" var_check="at least one"/>`, constant(1, "string", "b"), constant(2, "string", "a", "b"))},
		{"entity_check", "false", value(`<value entity_check="none satisfy">a</value>`, constant(1, "string", "a", "b"))},
	}
}

func variableBehaviours() []behaviour {
	nothing := []part{text(2, "missing", "(a)"), local(2, "string", field(2, "subexpression"))}
	paths := constant(2, "string", "@/conf", "@/conf.bak")
	noCount := `<count>` + variable(2) + `</count>`
	sum := func(a, b string) string { return `<arithmetic arithmetic_operation="add">` + a + b + `</arithmetic>` }
	ago := func(d time.Duration) part {
		return local(1, "int", `<time_difference format_2="seconds_since_epoch">`+integer(fmt.Sprint(time.Now().Add(-d).Unix()))+`</time_difference>`)
	}
	glob := func(glob, name string) check {
		return value(`<value operation="pattern match" var_ref="#v2"/>`, constant(1, "string", name), local(2, "string", `<glob_to_regex>`+literal(glob)+`</glob_to_regex>`))
	}
	return []behaviour{
		{"two paths under var_check all select nothing", "true", of(none, object(1, "file", `<filepath var_ref="#v2"/>`), paths)},
		{"two paths under at least one", "true", counts(2, "path", object(2, "file", `<filepath var_ref="#v2" var_check="at least one"/>`), paths)},
		{"an empty variable in an object", "true", of(none, append(nothing, object(1, "file", `<filepath var_ref="#v2"/>`))...)},
		{"an empty variable in a state", "error", value(`<value var_ref="#v2"/>`, append(nothing, constant(1, "string", "a"))...)},
		{"the count of nothing does not exist", "false", counts(0, "text", text(2, "missing", "a"))},
		{"concat multiplies", "true", computes(`<count><concat>`+variable(2)+variable(2)+`</concat></count>`, "4", paths)},
		{"unique", "true", computes(`<unique>`+literal("a")+literal("a")+`</unique>`, "a")},
		{"split keeps empty fields", "true", computes(`<count><split delimiter=":">`+literal("a::b:")+`</split></count>`, "4")},
		{"substring", "true", computes(`<substring substring_start="2" substring_length="2">`+literal("abcd")+`</substring>`, "bc")},
		{"substring to the end", "true", computes(`<substring substring_start="0" substring_length="-1">`+literal("abcd")+`</substring>`, "abcd")},
		{"substring past the end", "unknown", computes(`<substring substring_start="9" substring_length="1">`+literal("abcd")+`</substring>`, "")},
		{"begin and end", "true", computes(`<end character="/"><begin character="/">`+literal("/a")+`</begin></end>`, "/a/")},
		{"regex_capture", "true", computes(`<regex_capture pattern="=(\d+)">`+literal("a=12")+`</regex_capture>`, "12")},
		{"regex_capture without a match", "true", computes(`<concat>`+literal("x")+`<regex_capture pattern="(z)">`+literal("a")+`</regex_capture></concat>`, "x")},
		{"escape_regex", "true", computes(`<escape_regex>`+literal("a.b*")+`</escape_regex>`, `a\.b\*`)},
		{"a glob", "true", glob("/d/*.c[!x]nf", "/d/a.conf")},
		{"a glob skips hidden files", "false", glob("/d/*.conf", "/d/.a.conf")},
		{"a glob stays in its directory", "false", glob("/d/a*", "/d/a/b")},
		{"a glob with a named class", "true", glob("x[[:digit:]]?", "x1y")},
		{"arithmetic", "true", computes(`<arithmetic arithmetic_operation="add">`+integer("1")+`<arithmetic arithmetic_operation="multiply">`+integer("8")+integer("7")+`</arithmetic></arithmetic>`, "57")},
		{"arithmetic with text second", "true", computes(`<arithmetic arithmetic_operation="add">`+integer("1")+literal("2")+`</arithmetic>`, "3")},
		{"arithmetic with text first", "false", computes(`<arithmetic arithmetic_operation="add">`+literal("2")+integer("1")+`</arithmetic>`, "3")},
		{"the count of nothing is 0 in a sum", "true", computes(sum(noCount, integer("2")), "2", nothing...)},
		{"and so is it at the end", "true", computes(sum(integer("2"), noCount), "2", nothing...)},
		{"but not through a variable", "false", computes(sum(integer("2"), variable(3)), "2", append(nothing, local(3, "int", noCount))...)},
		{"a sum that ends with nothing does not exist", "false", computes(sum(integer("2"), variable(2)), "2", nothing...)},
		{"a sum that starts with nothing is an error", "unknown", computes(sum(variable(2), integer("2")), "2", nothing...)},
		{"concat with the count of nothing", "false", computes(`<concat>`+noCount+literal("")+`</concat>`, "0", nothing...)},
		{"a variable gives its values its datatype", "true", computes(sum(variable(3), integer("2")), "3", local(3, "int", literal("1")))},
		{"time since", "true", value(number("value", "greater than or equal", "3600"), ago(time.Hour))},
		{"time to come is very long ago", "true", value(number("value", "equals", "184467440737095"), ago(-time.Hour))},
		{"time between dates", "true", computes(`<time_difference>`+literal("2020-01-03")+literal("2020/01/02")+`</time_difference>`, "86400")},
	}
}

func textBehaviours() []behaviour {
	instance := func(n string) part {
		return object(1, tfc, `<filepath>@/conf</filepath>`+pattern(`^a=(\d)`)+`<instance datatype="int">`+n+`</instance>`)
	}
	with := func(behaviors, p string) check {
		return of("", object(1, tfc, `<behaviors `+behaviors+`/><filepath>@/conf</filepath>`+pattern(p)+every))
	}
	xml := func(file, xpath string) part {
		return object(1, "xmlfilecontent", `<filepath>@/`+file+`</filepath><xpath>`+xpath+`</xpath>`)
	}
	three := state(1, tfc, `<subexpression>3</subexpression>`)
	return []behaviour{
		{"CR is text", "false", of("", text(1, "crlf", "^a=1$"))},
		{"text ends at NUL", "false", of("", text(1, "nul", "a=2"))},
		{latin1Text, "true", of("", text(1, "latin1", "a=1"))},
		{"empty matches count", "true", counts(3, "instance", text(2, "ab", ".*"))},
		{"an empty file has a line", "true", of("", text(1, "empty", "^.*$"))},
		{"links are read through", "true", of("", text(1, "link", "b=20"))},
		{"a pipe is not read", "true", of(none, text(1, "fifo", ".*"))},
		{"the second instance", "true", of("", instance("2"), three)},
		{"the last instance", "true", of("", instance("-1"), three)},
		{"multiline off", "false", with(`multiline="false"`, "^b")},
		{"singleline", "true", with(`singleline="true"`, "1.b")},
		{"ignore_case", "true", with(`ignore_case="true"`, "B=20")},
		{"XML without namespaces", "true", of("", xml("doc.xml", `/r/e[@k='w']/text()`), state(1, "xmlfilecontent", `<value_of>two</value_of>`))},
		{"XML attributes", "true", of("", xml("doc.xml", `//e/@k`), state(1, "xmlfilecontent", `<value_of entity_check="only one">v</value_of>`))},
		{"an XPath number", "true", of("", xml("doc.xml", `count(//e)`), state(1, "xmlfilecontent", number("value_of", "equals", "2")))},
		{"an XML element exists", "true", of("", xml("doc.xml", `/r/e`))},
		{"no such XML element", "false", of("", xml("doc.xml", `/r/z`))},
		{"malformed XML", "error", of("", xml("bad.xml", `/r`))},
		{"a hash", "true", of("", object(1, "filehash58", `<filepath>@/empty</filepath><hash_type>SHA-256</hash_type>`),
			state(1, "filehash58", `<hash>e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855</hash>`))},
	}
}

func fileBehaviours() []behaviour {
	const f, down = `<filename>f</filename>`, `recurse_direction="down" `
	file := func(name string) part { return object(1, "file", `<filepath>@/`+name+`</filepath>`) }
	matching := func(entity, p, more string) part {
		return object(2, "file", `<`+entity+` operation="pattern match">^@/`+p+`</`+entity+`>`+more)
	}
	link := func(name string) part { return object(1, "symlink", `<filepath>@/`+name+`</filepath>`) }
	isLink := state(1, "file", `<type>symbolic link</type>`)
	return []behaviour{
		{"filepath is never a directory", "true", of(none, file("tree"))},
		{"filepath is never a link to one", "true", of(none, file("treelink"))},
		{"a link describes itself", "true", of("", file("link"), isLink)},
		{"a dangling link is a file", "true", of("", file("dangling"), isLink)},
		{"mode bits", "true", of("", file("tree/sub/f"), state(1, "file", `<uexec datatype="boolean">false</uexec><owrite datatype="boolean">true</owrite>`))},
		{"a directory has no filepath", "unknown", of("", object(1, "file", `<path>@/tree</path>`+nameless), state(1, "file", `<filepath>x</filepath>`))},
		{"a linked directory describes the link", "true", of("", object(1, "file", `<path>@/treelink</path>`+nameless), isLink)},
		{"a trailing slash", "true", of("", object(1, "file", `<path>@/tree/</path>`+f), state(1, "file", `<filepath>@/tree/f</filepath>`))},
		{"a filename may be a link to a directory", "true", counts(2, "path", walk("", "tree", `<filename operation="not equal">/</filename>`))},
		{"a linked start is entered", "true", counts(1, "path", walk("", "treelink", f))},
		{"down through links, and round no cycle", "true", counts(4, "path", walk(down, "tree", f))},
		{"down through directories", "true", counts(3, "path", walk(down+`recurse="directories"`, "tree", f))},
		{"down through links only", "true", counts(2, "path", walk(down+`recurse="symlinks"`, "tree", f))},
		{"depth 0", "true", counts(1, "path", walk(down+`max_depth="0"`, "tree", f))},
		{"depth 1", "true", counts(2, "path", walk(down+`max_depth="1" recurse="directories"`, "tree", f))},
		{"directories below", "true", counts(3, "path", walk(down+`recurse="directories" recurse_file_system="defined"`, "tree", nameless))},
		{"local file systems", "true", counts(3, "path", walk(down+`recurse="directories" recurse_file_system="local"`, "tree", f))},
		{"up", "true", counts(2, "path", walk(`recurse_direction="up" max_depth="1"`, "tree/sub/deep", f))},
		{"a filepath pattern goes through links", "true", counts(4, "path", matching("filepath", `tree/.*f$`, ""))},
		{"a path pattern has an open end", "true", counts(1, "path", matching("path", `tree/su[b]/d`, f))},
		{bothAlternatives, "true", counts(2, "path", matching("filepath", `tree/[f]|^@/other/f`, ""))},
		{"a pattern matches longer names", "true", counts(2, "path", matching("filepath", `con[f]`, ""))},
		{"a literal pattern does not", "true", counts(1, "path", matching("filepath", `conf`, ""))},
		{latin1Name, "true", of("", object(1, "file", `<path>@/odd</path><filename operation="pattern match">c</filename>`))},
		{"where a link leads", "true", of("", link("tree/out"), state(1, "symlink", `<canonical_path>@/other</canonical_path>`))},
		{"a file is no link", "true", of(none, link("conf"))},
		{"a dangling link leads nowhere", "error", of("", link("dangling"))},
		{"a link to itself", "error", of("", link("loop"))},
	}
}

func setBehaviours() []behaviour {
	set := func(kind, operator, more string) part {
		return object(2, kind, `<d:set set_operator="`+operator+`"><d:object_reference>#o3</d:object_reference>`+more+`</d:set>`)
	}
	const second, include, exclude = `<d:object_reference>#o4</d:object_reference>`, `<d:filter action="include">#s5</d:filter>`, `<d:filter>#s5</d:filter>`
	tree := object(3, "file", `<behaviors recurse_direction="down" recurse="directories"/><path>@/tree</path><filename>f</filename>`)
	one, writable := object(4, "file", `<filepath>@/tree/f</filepath>`), state(5, "file", `<owrite datatype="boolean">true</owrite>`)
	return []behaviour{
		{"union merges equal items", "true", counts(3, "path", set("file", "UNION", second), tree, one)},
		{"intersection", "true", counts(1, "path", set("file", "INTERSECTION", second), tree, one)},
		{"complement", "true", counts(2, "path", set("file", "COMPLEMENT", second), tree, one)},
		{"a set's filter", "true", counts(1, "path", set("file", "UNION", second+include), tree, one, writable)},
		{"union with nothing", "true", counts(2, "text", set(tfc, "UNION", second), text(3, "conf", "a"), text(4, "missing", "a"))},
		{"union with an error", "unknown", counts(2, "text", set(tfc, "UNION", second), text(3, "conf", "a"), text(4, "conf", "a("))},
		{"exclude", "true", counts(1, "text", text(2, "conf", `a=(\d)`, exclude), state(5, tfc, `<subexpression>1</subexpression>`))},
		{"a filter of another datatype keeps all", "true", counts(2, "text", text(2, "conf", `a=(\d)`, exclude), state(5, tfc, number("subexpression", "equals", "1")))},
		{"a filter takes a missing field as false", "true", of(none, text(1, "conf", `a`, include), state(5, tfc, `<subexpression>1</subexpression>`))},
		{"a filter on an empty variable keeps all", "true", counts(2, "text", text(2, "conf", `a=(\d)`, include),
			state(5, tfc, `<subexpression var_ref="#v2"/>`), local(2, "string", field(3, "text")), text(3, "missing", "a"))},
	}
}

func behaviours() []behaviour {
	return slices.Concat(logicBehaviours(), datatypeBehaviours(), variableBehaviours(), textBehaviours(), fileBehaviours(), setBehaviours(), rareBehaviours())
}

// OpenSCAP gives an error for these.
const (
	latin1Text = "text that is not UTF-8"
	latin1Name = "a name that is not UTF-8"
)
