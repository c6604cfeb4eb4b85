//go:build !linux

package agent

import "remedy/providers/agent/rpc"

func (s *session) updateOps() []rpc.Handler { return nil }
