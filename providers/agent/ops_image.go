package agent

import (
	"context"

	"remedy/config/scap"
	"remedy/providers/agent/rpc"
)

const (
	opHashRoot rpc.Op[rootPaths, map[string]scap.Digest] = "hash-root"
	opForget   rpc.Op[rpc.None, rpc.None]                = "forget"
)

type rootPaths struct {
	Root  string
	Paths []string
}

// HashFilesOf is HashFiles for an offline root.
func (c *Client) HashFilesOf(ctx context.Context, root string, paths []string) (map[string]scap.Digest, error) {
	return opHashRoot.Call(ctx, c.rpc, rootPaths{root, paths})
}

// Forget clears the machine of remedy and of its own identity, as image.Forget does. No run may be open.
func (c *Client) Forget(ctx context.Context) error {
	_, err := opForget.Call(ctx, c.rpc, rpc.None{})
	return err
}
