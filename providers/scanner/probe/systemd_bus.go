package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	systemdName    = "org.freedesktop.systemd1"
	systemdPath    = "/org/freedesktop/systemd1"
	systemBus      = "unix:path=/run/dbus/system_bus_socket"
	privateBus     = "unix:path=/run/systemd/private"
	systemdTimeout = 25 * time.Second
	systemdIdle    = time.Second
)

// LiveSystemd asks the running service manager over D-Bus. The zero value is ready. It hangs up by
// itself once it is idle.
type LiveSystemd struct {
	mu   sync.Mutex
	conn *dbus.Conn
	idle *time.Timer
}

// Units lists the directories of the unit path itself: ListUnitFiles gives the same names, but
// takes a few hundred milliseconds to work out whether each is enabled.
func (s *LiveSystemd) Units(ctx context.Context) ([]string, error) {
	var dirs []string
	err := s.session(ctx, func(ctx context.Context, conn *dbus.Conn) error {
		return getProperty(ctx, conn.Object(systemdName, systemdPath), "Manager", "UnitPath").Store(&dirs)
	})
	if err != nil {
		return nil, err
	}
	var units []string
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil && !Missing(err) {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && isUnitName(entry.Name()) {
				units = append(units, entry.Name())
			}
		}
	}
	slices.Sort(units)
	return slices.Compact(units), nil
}

func isUnitName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 1 || name[0] == '.' || name[0] == '@' {
		return false
	}
	switch name[dot+1:] {
	case "service", "socket", "target", "device", "mount", "automount", "swap", "timer", "path", "slice", "scope":
		return !strings.ContainsFunc(name, func(c rune) bool { return !isAlphanumeric(c) && !strings.ContainsRune(`:-_.\@`, c) })
	}
	return false
}

func isAlphanumeric(c rune) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

// Properties implements Systemd. systemd loads a unit that is not in memory when its object is addressed.
func (s *LiveSystemd) Properties(ctx context.Context, units, names []string) (map[string]map[string][]string, error) {
	byUnit := make(map[string]map[string][]string, len(units))
	err := s.session(ctx, func(ctx context.Context, conn *dbus.Conn) (err error) {
		for _, unit := range units {
			byUnit[unit], err = unitProperties(ctx, conn.Object(systemdName, unitPath(unit)), names)
			if err != nil {
				return fmt.Errorf("%s: %w", unit, err)
			}
		}
		return nil
	})
	return byUnit, err
}

func unitPath(unit string) dbus.ObjectPath {
	path := []byte(systemdPath + "/unit/")
	for i, c := range []byte(unit) {
		if isAlphanumeric(rune(c)) && (i > 0 || c > '9') {
			path = append(path, c)
		} else {
			path = fmt.Appendf(path, "_%02x", c)
		}
	}
	return dbus.ObjectPath(path)
}

func getProperty(ctx context.Context, object dbus.BusObject, of, name string) *dbus.Call {
	return object.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0, systemdName+"."+of, name)
}

func unitProperties(ctx context.Context, unit dbus.BusObject, names []string) (map[string][]string, error) {
	variants := map[string]dbus.Variant{}
	if names == nil {
		if err := unit.CallWithContext(ctx, "org.freedesktop.DBus.Properties.GetAll", 0, systemdName+".Unit").Store(&variants); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		var value dbus.Variant
		err := getProperty(ctx, unit, "Unit", name).Store(&value)
		if refusal, ok := errors.AsType[dbus.Error](err); ok && refusal.Name == "org.freedesktop.DBus.Error.UnknownProperty" {
			continue
		} else if err != nil {
			return nil, err
		}
		variants[name] = value
	}
	properties := make(map[string][]string, len(variants))
	for name, variant := range variants {
		if values := plainValues(variant); values != nil {
			properties[name] = values
		}
	}
	return properties, nil
}

// plainValues returns a scalar or the elements of a list as text, and nil for a structure.
func plainValues(variant dbus.Variant) []string {
	if strings.ContainsAny(variant.Signature().String(), "({v") {
		return nil
	}
	value := reflect.ValueOf(variant.Value())
	if value.Kind() != reflect.Slice {
		return []string{fmt.Sprint(value)}
	}
	var values []string
	for i := range value.Len() {
		values = append(values, fmt.Sprint(value.Index(i)))
	}
	return values
}

// session runs use on the connection, and once more on a new one if the bus went away meanwhile.
func (s *LiveSystemd) session(ctx context.Context, use func(context.Context, *dbus.Conn) error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, systemdTimeout)
	defer cancel()
	for range 2 {
		if s.conn == nil || !s.conn.Connected() || !s.idle.Stop() {
			conn, err := dialSystemd(ctx)
			if err != nil {
				return fmt.Errorf("systemd does not answer: %w", err)
			}
			s.conn, s.idle = conn, time.AfterFunc(systemdTimeout, func() { conn.Close() })
		}
		err = use(ctx, s.conn)
		s.idle.Reset(systemdIdle)
		if err == nil || s.conn.Connected() {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("systemd: %w", err)
	}
	return nil
}

// dialSystemd falls back to systemd's own socket, which root can use on a host that has no bus daemon.
func dialSystemd(ctx context.Context) (*dbus.Conn, error) {
	conn, busErr := dialBus(ctx, systemBus)
	if busErr == nil {
		return conn, nil
	}
	conn, err := dialBus(ctx, privateBus)
	if err != nil {
		return nil, busErr
	}
	return conn, nil
}

func dialBus(ctx context.Context, address string) (*dbus.Conn, error) {
	conn, err := dbus.Dial(address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err = conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))})
	if err == nil && address == systemBus {
		err = conn.Hello()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
