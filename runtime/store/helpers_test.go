package store

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"bclaw/runtime/seal"
)

var ours, strangers = keysFrom(1), keysFrom(2)

func keysFrom(seed byte) Keys {
	key := seal.Key(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
	return Keys{Signer: key, Verifier: seal.Ring{key.Public()}}
}

func TestMain(m *testing.M) {
	// A default, which the command line can replace.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// blamed returns the record that an error calls damaged, or "".
func blamed(err error) string {
	if damage, ok := errors.AsType[*DamageError](err); ok {
		return damage.Record
	}
	return ""
}

// buffer is a store of one file, which goes by every name.
type buffer struct {
	FS
	data []byte
	// full makes the next write stop half way.
	full bool
}

var errFull = errors.New("no space left")

func (b *buffer) ReadFile(string) ([]byte, error) { return bytes.Clone(b.data), nil }
func (b *buffer) Edit(string) (File, error)       { return b, nil }
func (b *buffer) Path(name string) string         { return name }
func (b *buffer) SyncDir(string) error            { return nil }
func (b *buffer) Sync() error                     { return nil }
func (b *buffer) Close() error                    { return nil }

func (b *buffer) Truncate(size int64) error {
	b.data = b.data[:size]
	return nil
}

func (b *buffer) WriteAt(p []byte, at int64) (n int, err error) {
	if b.full && int(at)+len(p) > len(b.data) {
		p, b.full, err = p[:len(p)/2], false, errFull
	}
	b.data = append(b.data, p[copy(b.data[at:], p):]...)
	return len(p), err
}
