package live

// Kinds are in the order in which to set them: a unit that starts or stops may set any of the others.
func Kinds() []Access {
	cameOrWent := func(_, before, after string) bool { return before == "" || after == "" }
	return []Access{
		{Kind: Unit, Read: Units, Set: setUnit},
		{Kind: Mount, Read: readMounts, Set: setMount, Noise: mountNoise},
		{Kind: Sysctl, Read: readSysctls, Set: setSysctl, Noise: cameOrWent},
		{Kind: Firewall, Read: readFirewall, Set: setFirewall, Rules: true, Noise: func(name, _, _ string) bool { return isFirewallds(name) }},
		{Kind: Firewalld, Read: readFirewalld, Set: setFirewalld, Noise: awaitsReload},
		{Kind: Audit, Read: readAudit, Set: setAudit, Rules: true},
		{Kind: SELinux, Read: readSELinux, Set: setSELinux, Noise: cameOrWent},
		{Kind: AppArmor, Read: readAppArmor, Set: setAppArmor, Noise: apparmorNoise()},
	}
}
