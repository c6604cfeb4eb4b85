package config

// Indirections lists, by argument, the settings that make a connection run a program or pass through another
// machine. Sensitive variables stay references.
func (c Connection) Indirections() map[string]string {
	set := map[string]string{}
	for argument, value := range map[string]string{
		"agent_path":            c.AgentPath,
		"proxy_jump":            c.ProxyJump,
		"passphrase_command":    c.Passphrase.command.Shown(),
		"sudo_password_command": c.SudoPassword.command.Shown(),
	} {
		if value != "" {
			set[argument] = value
		}
	}
	return set
}
