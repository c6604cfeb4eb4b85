package state

// UseKind says what sort of thing a host's users rely on.
type UseKind string

// The kinds of use.
const (
	AccountUse UseKind = "account"
	ServiceUse UseKind = "service"
	PortUse    UseKind = "port"
	KernelUse  UseKind = "kernel"
	PackageUse UseKind = "package"
	// FilesUse is the storage of a container, a VM, a chroot or a database.
	FilesUse UseKind = "files"
	// BehaviourUse is a way in which the host acts, with no evidence that anyone relies on it.
	BehaviourUse UseKind = "behaviour"
)

// Use is something that works on a host, and that a fix could take away.
type Use struct {
	Kind UseKind `json:"kind"`
	// Name is that of the account, unit, port, module, package or directory.
	Name string `json:"name"`
	// Loses ends the sentence "NAME would lose ...", as in "its shell". For a behaviour, and in a plan for what is
	// adapted, it is a whole sentence.
	Loses string `json:"loses"`
	// Evidence says why someone is taken to rely on it, as in "a key; a crontab".
	Evidence string `json:"evidence"`
}

// LosesSudoWithoutPassword is what remedy's user loses where sudo would still serve it, given a password.
const LosesSudoWithoutPassword = "sudo without a password"
