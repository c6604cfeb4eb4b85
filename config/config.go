// Package config turns a directory of HCL files into a validated Config.
//
// Start at Load. Its result is fully resolved: each Host carries its own rules, families,
// healthchecks and windows, so that nothing downstream looks anything up. Hosts that are
// configured alike share those values, which must therefore be treated as read-only.
package config

import (
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner/sid"
)

// Config is a loaded configuration.
type Config struct {
	Dir   string  // absolute
	Hosts []*Host // sorted by name
	// StandIns are set only where there is no host. Each shows what a host with one of the profiles, and no tag, would get.
	StandIns    []*Host
	Datastreams []*Datastream
	Profiles    []*Profile // sorted by name
	Rollout     Rollout
	Drills      []*Drill
	Detectors   []*Detector
	Coverage    Coverage

	secrets []string
}

// Secrets lists the values that no output may hold, longest first.
func (c *Config) Secrets() []string { return slices.Clone(c.secrets) }

// Host returns the host of that name, or nil.
func (c *Config) Host(name string) *Host {
	i, found := slices.BinarySearchFunc(c.Hosts, name, compareHostName)
	if !found {
		return nil
	}
	return c.Hosts[i]
}

// Datastream is a datastream block with its content.
type Datastream struct {
	Name           string // the block's label, after its module's address if it is in one
	Source         string // path, url or remote_path, as written
	Fetched        bool   // it comes from a url or remote_path
	AssumePlatform bool
	Content        *scap.Datastream
}

// Profile is a profile block, resolved against its datastream.
type Profile struct {
	Name       string // the block's label, after its module's address if it is in one
	ID         string // as written
	Datastream *Datastream
	Selection  scap.Selection // has references in place of sensitive values, as has Policy
	Policy     *scap.Policy

	revealed *scap.Policy
	own      map[scap.ValueID]Text
	digest   scap.Digest
}

// RevealPolicy is Policy with the sensitive values in the clear, to be run and never stored.
func (p *Profile) RevealPolicy() *scap.Policy { return p.revealed }

// Rollout says in what order, and how many at a time, hosts are changed.
type Rollout struct {
	Canary      int         // this many hosts go first, alone
	CanaryTag   Tag         // or the hosts with this tag do
	Order       []Tag       // one wave for each tag, then one for the rest
	Parallel    int         // at least 1
	MaxFailures int         // one failure more than this stops the rollout
	MaxReboots  map[Tag]int // how many hosts of a tag may reboot at once
}

// Drill provokes one finding. It has either Break and Rule, or Run and Detector.
type Drill struct {
	Name     string
	SID      sid.SID // zero for a datastream's rule
	Rule     scap.RuleID
	Break    Text
	Detector *Detector
	Run      Text
	Timeout  time.Duration // zero unless set
}

// Detector is a command on the host that prints findings as JSON lines with a "sid".
type Detector struct {
	Name    string
	Command Text
	SIDs    []sid.SID
	Timeout time.Duration
}

// Coverage widens the drill gate.
type Coverage struct {
	Rules []scap.RuleID // sorted
}
