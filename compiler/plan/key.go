package plan

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"strings"
)

// PublicKey is a device's Ed25519 key, written "ed25519:" and then base64.
type PublicKey string

const keyPrefix = "ed25519:"

// KeyOf writes a key as plans and stores hold it.
func KeyOf(key ed25519.PublicKey) PublicKey {
	return PublicKey(keyPrefix + base64.StdEncoding.EncodeToString(key))
}

// Bytes decodes the key. Each key has one spelling, so equal keys are equal strings.
func (k PublicKey) Bytes() (ed25519.PublicKey, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(k), keyPrefix))
	if err != nil || len(key) != ed25519.PublicKeySize || KeyOf(key) != k {
		return nil, errors.New(`a public key is "` + keyPrefix + `" and then 32 bytes in base64`)
	}
	return key, nil
}
