package oval

// Class says what a true definition means.
type Class string

// The definition classes.
const (
	Compliance    Class = "compliance"
	Inventory     Class = "inventory"
	Miscellaneous Class = "miscellaneous"
	Patch         Class = "patch"
	Vulnerability Class = "vulnerability"
)

// Operator combines results.
type Operator string

// The logical operators.
const (
	And Operator = "AND"
	Or  Operator = "OR"
	One Operator = "ONE"
	Xor Operator = "XOR"
)

// Check says how many of several comparisons must hold.
type Check string

// The checks.
const (
	All         Check = "all"
	AtLeastOne  Check = "at least one"
	NoneSatisfy Check = "none satisfy"
	OnlyOne     Check = "only one"
)

// Existence says how many items there must be.
type Existence string

// The existence checks.
const (
	AllExist         Existence = "all_exist"
	AnyExist         Existence = "any_exist"
	AtLeastOneExists Existence = "at_least_one_exists"
	NoneExist        Existence = "none_exist"
	OnlyOneExists    Existence = "only_one_exists"
)

// SetOperator combines the operands of a set.
type SetOperator string

// The set operators.
const (
	Union        SetOperator = "UNION"
	Intersection SetOperator = "INTERSECTION"
	Complement   SetOperator = "COMPLEMENT"
)

// Datatype says how two values are compared.
type Datatype string

// The datatypes that remedy compares.
const (
	String    Datatype = "string"
	Int       Datatype = "int"
	Float     Datatype = "float"
	Boolean   Datatype = "boolean"
	Binary    Datatype = "binary"
	Version   Datatype = "version"
	EVR       Datatype = "evr_string"
	DebianEVR Datatype = "debian_evr_string"
	IPv4      Datatype = "ipv4_address"
	IPv6      Datatype = "ipv6_address"
)

// Operation is a comparison of what was found with what is stated.
type Operation string

// The operations.
const (
	Equals             Operation = "equals"
	NotEqual           Operation = "not equal"
	EqualsFold         Operation = "case insensitive equals"
	NotEqualFold       Operation = "case insensitive not equal"
	GreaterThan        Operation = "greater than"
	GreaterThanOrEqual Operation = "greater than or equal"
	LessThan           Operation = "less than"
	LessThanOrEqual    Operation = "less than or equal"
	BitwiseAnd         Operation = "bitwise and"
	BitwiseOr          Operation = "bitwise or"
	PatternMatch       Operation = "pattern match"
	SubsetOf           Operation = "subset of"
	SupersetOf         Operation = "superset of"
)

// Function is the element name of a component.
type Function string

// The components and functions of local variables.
const (
	FuncLiteral        Function = "literal_component"
	FuncObject         Function = "object_component"
	FuncVariable       Function = "variable_component"
	FuncArithmetic     Function = "arithmetic"
	FuncBegin          Function = "begin"
	FuncConcat         Function = "concat"
	FuncCount          Function = "count"
	FuncEnd            Function = "end"
	FuncEscapeRegex    Function = "escape_regex"
	FuncGlobToRegex    Function = "glob_to_regex"
	FuncRegexCapture   Function = "regex_capture"
	FuncSplit          Function = "split"
	FuncSubstring      Function = "substring"
	FuncTimeDifference Function = "time_difference"
	FuncUnique         Function = "unique"
)

// The kinds that the evaluator treats specially.
const (
	// KindVariable has an entity "var_ref", whose Variable is the one to report.
	KindVariable Kind = "variable"
	// KindShellCommand runs a command of the content's. It is new in OVAL 5.12.
	KindShellCommand Kind = "shellcommand"
	// KindUnknown is a test without an object, whose result is always unknown.
	KindUnknown Kind = "unknown"
)
