package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"remedy/providers/system/tool"
)

// firewalld's running configuration has a name for each thing that firewall-cmd can add and remove:
//
//	"zone=public service=ssh"    on, or Unsaved
//	"policy=nat masquerade"      on, or Unsaved
//	"interface=eth0"             its zone
//	"panic"                      on
const (
	firewalldName = "org.fedoraproject.FirewallD1"
	firewalldPath = "/org/fedoraproject/FirewallD1"
	// firewalldTimeout allows for a reload, during which it answers nothing.
	firewalldTimeout = time.Minute
	interfacePrefix  = "interface="
	panicMode        = "panic"
	on               = "on"
)

// Unsaved is the value of a setting that firewalld's files lack, so that a reload drops it.
const Unsaved = "unsaved"

// firewalldOptions gives firewall-cmd's word for each setting of a zone or a policy in firewalld.dbus(5).
var firewalldOptions = map[string]string{
	"services": "service", "ports": "port", "protocols": "protocol", "source_ports": "source-port", "sources": "source",
	"icmp_blocks": "icmp-block", "icmp_block_inversion": "icmp-block-inversion", "masquerade": "masquerade", "forward": "forward",
	"forward_ports": "forward-port", "rules_str": "rich-rule", "rich_rules": "rich-rule",
	"ingress_zones": "ingress-zone", "egress_zones": "egress-zone",
}

// readFirewalld asks over D-Bus, since each run of firewall-cmd takes a third of a second.
func readFirewalld(ctx context.Context) (Values, error) {
	ctx, cancel := context.WithTimeout(ctx, firewalldTimeout)
	defer cancel()
	bus, err := dbus.Connect("unix:path=/run/dbus/system_bus_socket", dbus.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer bus.Close()
	daemon := &firewalldClient{ctx: ctx, bus: bus}
	values := Values{}
	if askFirewalld[bool](daemon, firewalldPath, "queryPanicMode") {
		values[panicMode] = on
	}
	for _, zone := range askFirewalld[[]string](daemon, firewalldPath, "zone.getZones") {
		running := askFirewalld[firewalldSettings](daemon, firewalldPath, "zone.getZoneSettings2", zone)
		addItems(values, "zone="+zone, running, daemon.saved("getZoneByName", "zone.getSettings2", zone))
		interfaces, _ := running["interfaces"].Value().([]string)
		for _, device := range interfaces {
			values[interfacePrefix+device] = zone
		}
	}
	for _, policy := range askFirewalld[[]string](daemon, firewalldPath, "policy.getPolicies") {
		running := askFirewalld[firewalldSettings](daemon, firewalldPath, "policy.getPolicySettings", policy)
		addItems(values, "policy="+policy, running, daemon.saved("getPolicyByName", "policy.getSettings", policy))
	}
	return values, daemon.err
}

// firewalldClient makes no more calls once one has failed.
type firewalldClient struct {
	ctx context.Context // of one reading
	bus *dbus.Conn
	err error
}

// askFirewalld calls a method that takes one name, or none. It never has the bus start the daemon.
func askFirewalld[T any](c *firewalldClient, object dbus.ObjectPath, method string, name ...string) (answer T) {
	if c.err != nil {
		return answer
	}
	daemon, method := c.bus.Object(firewalldName, object), firewalldName+"."+method
	if len(name) == 0 {
		c.err = daemon.CallWithContext(c.ctx, method, dbus.FlagNoAutoStart).Store(&answer)
	} else {
		c.err = daemon.CallWithContext(c.ctx, method, dbus.FlagNoAutoStart, name[0]).Store(&answer)
	}
	return answer
}

// saved returns the permanent settings of a zone or a policy. One that has been deleted since the last reload has none.
func (c firewalldClient) saved(find, get, name string) firewalldSettings {
	object := askFirewalld[dbus.ObjectPath](&c, firewalldPath+"/config", "config."+find, name)
	return askFirewalld[firewalldSettings](&c, object, "config."+get)
}

// firewalldSettings are those of one zone or policy.
type firewalldSettings map[string]dbus.Variant

func addItems(values Values, scope string, running, saved firewalldSettings) {
	permanent := saved.items()
	for _, item := range running.items() {
		values[scope+" "+item] = Unsaved
		if slices.Contains(permanent, item) {
			values[scope+" "+item] = on
		}
	}
}

// items spells the settings as firewall-cmd's options do after "--add-".
func (s firewalldSettings) items() (items []string) {
	for key, option := range firewalldOptions {
		switch setting := s[key].Value().(type) {
		case nil:
		case bool:
			if setting {
				items = append(items, option)
			}
		case []string:
			for _, word := range setting {
				items = append(items, option+"="+word)
			}
		default:
			for _, port := range spellPorts(s[key]) {
				items = append(items, option+"="+port)
			}
		}
	}
	return items
}

// spellPorts takes a list of ports, or of forwarded ones.
func spellPorts(setting dbus.Variant) (spelled []string) {
	var ports []struct{ Port, Protocol string }
	var forwards []struct{ Port, Protocol, ToPort, ToAddress string }
	if setting.Store(&ports) == nil {
		for _, p := range ports {
			spelled = append(spelled, p.Port+"/"+p.Protocol)
		}
	} else if setting.Store(&forwards) == nil {
		for _, f := range forwards {
			spelled = append(spelled, fmt.Sprintf("port=%s:proto=%s:toport=%s:toaddr=%s", f.Port, f.Protocol, f.ToPort, f.ToAddress))
		}
	}
	return spelled
}

// awaitsReload is true of a setting that has only been taken out of the files. It comes back with those.
func awaitsReload(_, before, after string) bool { return before == on && after == Unsaved }

// ReloadFirewalld returns when the reload is done, which that of its unit does not. It then adds again what was
// unsaved both in the earlier settings and just before the reload, such as a ban or a port that someone opened by hand.
func ReloadFirewalld(ctx context.Context, earlier Values) error {
	now, _ := readFirewalld(ctx) // a sandbox has no daemon to ask
	if err := tool.Run(ctx, "firewall-cmd", "--reload"); err != nil {
		return err
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if now[name] == Unsaved && earlier[name] == Unsaved {
			errs = append(errs, setFirewalld(ctx, name, Unsaved))
		}
	}
	return errors.Join(errs...)
}

func setFirewalld(ctx context.Context, name, value string) error {
	scope, item, _ := strings.Cut(name, " ")
	var args []string
	switch {
	case name == panicMode && value == "":
		args = []string{"--panic-off"}
	case name == panicMode:
		args = []string{"--panic-on"}
	case strings.HasPrefix(name, interfacePrefix) && value == "":
		args = []string{"--remove-" + name}
	case strings.HasPrefix(name, interfacePrefix):
		args = []string{"--zone=" + value, "--change-" + name}
	case value == "":
		args = []string{"--" + scope, "--remove-" + item}
	default:
		args = []string{"--" + scope, "--add-" + item}
	}
	return tool.Run(ctx, append([]string{"firewall-cmd"}, args...)...)
}
