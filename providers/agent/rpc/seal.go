package rpc

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"crypto/hpke"
	"fmt"
	"sync"
)

// opSealingKey asks for the public key to which calls may be sealed. Every server has it.
const opSealingKey Op[None, []byte] = "sealing-key"

// The algorithms are among those that FIPS mode allows.
func sealingKEM() hpke.KEM { return hpke.DHKEM(ecdh.P256()) }

// Seal encrypts all later calls, so that a record of the server's input does not show them. The key lives only in the
// server's memory, for this connection. It does not authenticate the server: the transport does that.
func (c *Client) Seal(ctx context.Context) error {
	encoded, err := opSealingKey.Call(ctx, c, None{})
	if err != nil {
		return err
	}
	key, err := sealingKEM().NewPublicKey(encoded)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	c.sealTo.Store(&key)
	return nil
}

// marshalCall compresses before it encrypts, since encrypted data does not compress.
func (c *Client) marshalCall(call frame) ([]byte, error) {
	key := c.sealTo.Load()
	if key == nil {
		return call.marshal(), nil
	}
	sealed, err := hpke.Seal(*key, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, call.marshal())
	if err != nil {
		return nil, err
	}
	return frame{kind: kindSealed, payload: sealed}.marshal(), nil
}

// unsealer is the server's side of Seal. It makes its key when that is first needed.
type unsealer struct {
	key func() (hpke.PrivateKey, error)
}

func newUnsealer() unsealer { return unsealer{sync.OnceValues(sealingKEM().GenerateKey)} }

func (u unsealer) handler() Handler {
	return opSealingKey.Handle(func(context.Context, None) ([]byte, error) {
		key, err := u.key()
		if err != nil {
			return nil, err
		}
		return key.PublicKey().Bytes(), nil
	})
}

// open returns the frame inside a sealed one, and any other frame as it is.
func (u unsealer) open(f frame) (frame, error) {
	if f.kind != kindSealed {
		return f, nil
	}
	key, err := u.key()
	if err != nil {
		return frame{}, err
	}
	inner, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, f.payload)
	if err != nil {
		return frame{}, fmt.Errorf("%w: a sealed call does not open: %w", ErrProtocol, err)
	}
	return readFrame(bytes.NewReader(inner))
}
