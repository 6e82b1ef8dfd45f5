package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the format version that this release writes.
const Version = 1

// Digest is "sha256:" and then 64 hex digits.
type Digest string

// Sum digests bytes.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest("sha256:" + hex.EncodeToString(sum[:]))
}

// Hex returns the digits alone.
func (d Digest) Hex() string { return string(d[max(0, len(d)-2*sha256.Size):]) }

// Canonical encodes v as RFC 8785 JSON. Bytes that are not UTF-8 become U+FFFD.
// It panics on a type that JSON cannot hold, which no input can cause.
func Canonical[T any](v T) []byte {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = (*jsontext.Value)(&data).Canonicalize()
	}
	if err != nil {
		panic(err)
	}
	return data
}

// DigestOf digests the canonical JSON of v.
func DigestOf[T any](v T) Digest { return Sum(Canonical(v)) }

// Freeze stamps p with the format version and its digest. Nothing changes p afterwards.
func (p *Plan) Freeze() {
	p.Version, p.Digest = Version, ""
	p.Digest = DigestOf(p)
}

// Decode reads a compiled plan and checks its version and digest. Whether it
// also obeys the language's rules is for the compiler to say.
func Decode(data []byte) (*Plan, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, fmt.Errorf("not a compiled plan: %w", err)
	}
	var version int
	if err := json.Unmarshal(members["format_version"], &version); err != nil || version < 1 {
		return nil, errors.New("not a compiled plan: it has no format_version")
	}
	if version > Version {
		return nil, fmt.Errorf("the plan has format version %d and this bclaw reads up to %d: upgrade bclaw", version, Version)
	}
	p := new(Plan)
	if err := json.Unmarshal(data, p, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("not a compiled plan: %w", err)
	}
	// The stored members are digested, not p, so that fields added to Plan never void an older plan.
	delete(members, "digest")
	if DigestOf(members) != p.Digest {
		return nil, errors.New("the plan was changed after it was compiled: its content does not match its digest")
	}
	return p, nil
}
