// Package seal signs and checks digests with a device's Ed25519 key.
package seal

import (
	"crypto/ed25519"
	"encoding/base64"
	"slices"

	"bclaw/compiler/plan"
)

// Purpose goes into every signature, so that a seal on one kind of record is worthless on another.
type Purpose string

// What gets sealed.
const (
	Envelope Purpose = "bclaw envelope v1"
	Cell     Purpose = "bclaw cell v1"
	Journal  Purpose = "bclaw journal v1"
)

// Signature is a seal in base64.
type Signature string

// Signer makes seals. It is deterministic, so pure code may hold one.
type Signer interface {
	Sign(Purpose, plan.Digest) Signature
}

// Verifier checks seals.
type Verifier interface {
	Verify(Purpose, plan.Digest, Signature) bool
}

// Key is a device's private key.
type Key ed25519.PrivateKey

// Sign implements Signer.
func (k Key) Sign(purpose Purpose, digest plan.Digest) Signature {
	return Signature(base64.StdEncoding.EncodeToString(ed25519.Sign(ed25519.PrivateKey(k), message(purpose, digest))))
}

// Public returns the key that checks k's seals.
func (k Key) Public() plan.PublicKey {
	return plan.KeyOf(ed25519.PrivateKey(k).Public().(ed25519.PublicKey))
}

// Ring holds the keys of every device that has had the right to write, oldest first.
type Ring []plan.PublicKey

// Verify implements Verifier.
func (r Ring) Verify(purpose Purpose, digest plan.Digest, signature Signature) bool {
	raw, err := base64.StdEncoding.Strict().DecodeString(string(signature))
	if err != nil {
		return false
	}
	for _, written := range slices.Backward(r) {
		if key, err := written.Bytes(); err == nil && ed25519.Verify(key, message(purpose, digest), raw) {
			return true
		}
	}
	return false
}

func message(purpose Purpose, digest plan.Digest) []byte {
	return []byte(string(purpose) + "\x00" + string(digest))
}
