package authority

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bclaw/runtime/seal"
	"bclaw/runtime/store"
)

// Device is this user's state folder on this machine: its key and its worktrees.
type Device struct{ Dir string }

// ThisDevice finds the state folder, and creates nothing.
func ThisDevice() (Device, error) {
	dir := os.Getenv("BCLAW_HOME")
	if dir == "" {
		home, err := os.UserHomeDir()
		state := os.Getenv("XDG_STATE_HOME")
		if err != nil && state == "" {
			return Device{}, fmt.Errorf("%w: set BCLAW_HOME to a folder for bclaw's key and worktrees", err)
		}
		dir = filepath.Join(cmp.Or(state, filepath.Join(home, ".local", "state")), "bclaw")
	}
	dir, err := filepath.Abs(dir)
	return Device{dir}, err
}

// KeysDir is the folder that no child may read.
func (d Device) KeysDir() string { return filepath.Join(d.Dir, "keys") }

// keyFile holds the 32 bytes of an Ed25519 seed.
const keyFile = "device-v1.key"

// Key returns the device's key, which is made on first use.
func (d Device) Key() (seal.Key, error) {
	keys := store.Root(store.Disk(d.KeysDir()))
	data, err := keys.Read(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = d.makeKey(keys); err == nil {
			// Another process may have been first.
			data, err = keys.Read(keyFile)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the device key (BCLAW_HOME chooses its folder): %w", err)
	}
	if len(data) != ed25519.SeedSize {
		return nil, fmt.Errorf("%s is not a key: restore it, or delete it and run 'bclaw adopt' in each repository", keys.Path(keyFile))
	}
	return seal.Key(ed25519.NewKeyFromSeed(data)), nil
}

func (d Device) makeKey(keys store.Dir) error {
	if err := os.MkdirAll(d.KeysDir(), 0o700); err != nil {
		return err
	}
	// A store that outlived its key in a power loss could not be resumed.
	for dir := d.Dir; ; dir = filepath.Dir(dir) {
		if err := store.Disk(dir).SyncDir("."); err != nil && dir == d.Dir {
			return err
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	_, err := keys.Publish(keyFile, seed)
	return err
}
