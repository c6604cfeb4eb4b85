// Package oval models OVAL 5.11 definitions as plain data that can be sent to a host.
//
// Start with Parse. Objects and states are kept as lists of named entities, so the model needs
// no change for a new kind of test. Evaluation is in providers/scanner/eval.
//
// Saved states and plans hold digests of these types as JSON, so a new field is omitempty.
package oval

// ID names a definition, test, object, state or variable.
type ID string

// Kind is the type of a test, object or state without its suffix, such as "textfilecontent54".
// Kinds outside the independent, unix and linux families carry the family: "windows:file".
type Kind string

// Document is one oval_definitions element. Parse has filled in every default.
type Document struct {
	// Schema is the version of OVAL that the document declares, such as "5.11.2".
	Schema string
	// Order lists the definitions as the source does.
	Order       []ID
	Definitions map[ID]*Definition
	Tests       map[ID]*Test
	Objects     map[ID]*Object
	States      map[ID]*State
	Variables   map[ID]*Variable
}

// Definition is a claim about a host.
type Definition struct {
	ID    ID
	Class Class
	Title string
	// Criteria is nil for a definition that has none.
	Criteria *Criteria
	// These are from an advisory's metadata: the ids and systems that it names, and the vendor's word. No verdict rests on them.
	References []string `json:"-"`
	Platforms  []string `json:"-"`
	Severity   string   `json:"-"`
}

// Criteria is a node of a definition's tree: a test if Test is set, another definition if
// Extends is set, and otherwise an operator over Children.
type Criteria struct {
	Comment  string
	Negate   bool
	Test     ID
	Extends  ID
	Operator Operator
	Children []*Criteria
}

// Test compares the items of an object with states.
type Test struct {
	ID            ID
	Kind          Kind
	Comment       string
	Existence     Existence
	Check         Check
	StateOperator Operator
	Object        ID
	States        []ID
}

// Object says which items to collect: by Entities, or by combining other objects in Set.
type Object struct {
	ID        ID
	Kind      Kind
	Comment   string
	Behaviors map[string]string
	Entities  []Entity
	Filters   []Filter
	Set       *Set
}

// Set combines nested sets, or objects after filtering each.
type Set struct {
	Operator SetOperator
	Sets     []*Set
	Objects  []ID
	Filters  []Filter
}

// Filter drops the items that match a state or, with Include, those that do not.
type Filter struct {
	State   ID
	Include bool
}

// State describes an item.
type State struct {
	ID       ID
	Kind     Kind
	Comment  string
	Operator Operator
	Entities []Entity
}

// Entity is one field of an object or state. It holds Value, or the values of Variable.
type Entity struct {
	Name      string
	Datatype  Datatype
	Operation Operation
	Value     string
	Variable  ID
	VarCheck  Check
	// EntityCheck and Existence apply in states only.
	EntityCheck Check
	Existence   Existence
	Nil         bool
	// Mask asks that what was found be left out of results.
	Mask bool
}

// Variable is a constant (Values), a value from the profile (External), or computed (Component).
type Variable struct {
	ID        ID
	Datatype  Datatype
	Comment   string
	External  bool
	Values    []string
	Component *Component
	// Possible is empty, or else each value of an external variable must meet one of them.
	Possible []Possibility `json:",omitempty"`
}

// Possibility is a possible_restriction, or a possible_value as a single comparison of text.
type Possibility struct {
	Operator     Operator
	Datatype     Datatype
	Restrictions []Restriction
}

// Restriction compares an external variable's value with Value.
type Restriction struct {
	Operation Operation
	Value     string
}

// Component is an expression of a local variable.
type Component struct {
	Function Function
	// Literal and Datatype belong to FuncLiteral.
	Literal  string
	Datatype Datatype
	// Object, Field and RecordField belong to FuncObject, Variable to FuncVariable.
	Object      ID
	Field       string
	RecordField string `json:",omitempty"`
	Variable    ID
	// Attributes and Operands belong to the other functions.
	Attributes map[string]string
	Operands   []*Component
}

func newDocument() *Document {
	return &Document{
		Definitions: map[ID]*Definition{},
		Tests:       map[ID]*Test{},
		Objects:     map[ID]*Object{},
		States:      map[ID]*State{},
		Variables:   map[ID]*Variable{},
	}
}
