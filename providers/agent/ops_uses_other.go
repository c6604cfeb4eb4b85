//go:build !linux

package agent

import "remedy/providers/agent/rpc"

func (s *session) usesOps() []rpc.Handler { return nil }
