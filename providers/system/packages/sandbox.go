package packages

// Split says how to run one call of a manager's command so that only its downloads have a network, and no package's
// script, hook or plugin has one.
type Split struct {
	// Online, if set, has the arguments of a first run, with the network. If that fails, there is no second.
	Online []string
	// Offline has the arguments of the run without a network. It is nil if the first run is all.
	Offline []string
	// Changes says that the run may change packages.
	Changes bool
	// Helpers is set if the manager downloads through programs of its own.
	Helpers *Helpers
	// Simulation, if set, finds the packages that the run is about to replace or remove.
	Simulation *Simulation
}

// Helpers are the programs through which a manager downloads. It talks to them on their standard streams.
type Helpers struct {
	Dir string
	// NeedsNetwork reports whether the one of that name does.
	NeedsNetwork func(name string) bool
}

// Simulation is a run that changes nothing.
type Simulation struct {
	Args []string
	// Affected reads the packages' names, without architectures, from its output.
	Affected func(output string) []string
}
