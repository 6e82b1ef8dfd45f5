package seal

import (
	"bytes"
	"crypto/ed25519"
	"testing"

	"bclaw/compiler/plan"
)

func TestVerify(t *testing.T) {
	key := func(seed byte) Key { return Key(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))) }
	former, current, stranger := key(1), key(2), key(3)
	ring, digest := Ring{former.Public(), "not a key", current.Public()}, plan.Sum([]byte("a"))
	good := current.Sign(Cell, digest)
	for name, c := range map[string]struct {
		signature Signature
		want      bool
	}{
		"the current key": {good, true},
		"a former key":    {former.Sign(Cell, digest), true},
		"a stranger":      {stranger.Sign(Cell, digest), false},
		"another purpose": {current.Sign(Journal, digest), false},
		"another digest":  {current.Sign(Cell, plan.Sum(nil)), false},
		"empty":           {"", false},
		"cut short":       {good[:40], false},
		"not base64":      {"!" + good[1:], false},
	} {
		if got := ring.Verify(Cell, digest, c.signature); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if (Ring{}).Verify(Cell, digest, good) {
		t.Error("an empty ring trusts someone")
	}
	if current.Sign(Cell, digest) != good {
		t.Error("signing is not deterministic")
	}
}
