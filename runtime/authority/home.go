// Package authority decides who may write a store, which generation of a turn
// may launch, and which may settle. Each decision is a cell: the first to be
// published stands for ever, and clocks and process ids never overrule it.
package authority

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/store"
)

// Home names the one copy of a store, and the one device, that may write. Homes
// form a chain: the first comes with the store, and each later one from adoption.
type Home struct {
	Epoch    int            `json:"epoch"`
	Previous plan.Digest    `json:"previous,omitzero"`
	Instance string         `json:"store_instance_id"`
	Device   plan.PublicKey `json:"device_id"`
	// Folder is the store folder's identity, which a move keeps and a copy does not.
	Folder string `json:"folder"`
}

// Authority is a store's chain of homes and its chain of memberships.
type Authority struct {
	root store.Dir
	// Home is the current one; it is zero for a store that does not exist yet.
	Home Home
	// Active is the membership in force, or nil while the home is the only writer.
	Active *Guard
	// Keys has a Signer only after Claim.
	Keys store.Keys

	// activations counts them, and head is the digest of the last, or else of the first home.
	activations int
	head        plan.Digest
}

// Read reads a store's authority and changes nothing.
func Read(root store.Dir) (*Authority, error) {
	a := &Authority{root: root}
	names, err := root.Sub(homesDir).List()
	if err != nil {
		return nil, err
	}
	var ring seal.Ring
	for range names {
		cell, want := a.nextHome()
		home, err := cell.ReadSealedBy(func(h *Home) seal.Verifier { return seal.Ring{h.Device} })
		if err != nil {
			return nil, err
		}
		if home == nil || home.Epoch != want.Epoch || home.Previous != want.Previous {
			return nil, cell.Damaged("the chain of homes breaks here")
		}
		a.Home, a.head, ring = *home, cmp.Or(a.head, plan.DigestOf(*home)), append(ring, home.Device)
	}
	a.Keys.Verifier = ring
	return a, a.readMemberships()
}

const homesDir = "homes"

func (a *Authority) nextHome() (store.Cell[Home], Home) {
	next := Home{Epoch: a.Home.Epoch + 1}
	if a.Home.Epoch > 0 {
		next.Previous = plan.DigestOf(a.Home)
	}
	return store.Cell[Home]{Dir: a.root.Sub(homesDir), Name: strconv.Itoa(next.Epoch)}, next
}

// Claim makes the authority able to write, creating the store if there is none.
// It refuses a copy of a store, and a store whose home is another device.
func (a *Authority) Claim(key seal.Key) error {
	if a.Home.Epoch == 0 {
		if err := a.moveHome(key); err != nil {
			return err
		}
	}
	if err := a.admit(key.Public()); err != nil {
		return err
	}
	a.Keys.Signer, a.Keys.Permit = key, (&tenure{known: *a, device: key.Public()}).permit
	// Whoever published the home or the membership may have died before it was durable.
	if a.Active != nil {
		if err := a.root.Sub(activationsDir).Sync(); err != nil {
			return err
		}
	}
	return a.root.Sub(homesDir).Sync()
}

func (a *Authority) admit(device plan.PublicKey) error {
	folder, err := a.root.FS.Identity()
	switch {
	case err != nil:
	case a.Home.Device != device:
		err = a.mismatch("belongs to another device, or to another BCLAW_HOME")
	case a.Home.Folder != folder:
		err = a.mismatch("is a copy")
	}
	return errors.Join(a.Active.admit(device), err)
}

// tenure ends a writer's right as soon as a new home or membership says so, even in the middle of a run.
type tenure struct {
	mu     sync.Mutex
	known  Authority
	device plan.PublicKey
}

func (t *tenure) permit() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if home, _ := t.known.nextHome(); !home.Taken() && !t.known.nextActivation().Taken() {
		return nil
	}
	current, err := Read(t.known.root)
	if err == nil {
		err = current.admit(t.device)
	}
	if err == nil {
		t.known = *current
	}
	return err
}

// Adopt makes this device, and this copy of the store, its home. It reports whether they were not already.
func (a *Authority) Adopt(key seal.Key) (moved bool, err error) {
	if err := a.Active.admit(key.Public()); err != nil {
		return false, err
	}
	if moved = a.admit(key.Public()) != nil; moved {
		if err := a.moveHome(key); err != nil {
			return false, err
		}
	}
	return moved, a.Claim(key)
}

func (a *Authority) mismatch(why string) error {
	return fmt.Errorf("authority_home_mismatch: the store at %s %s, so it can be read but not written. If nothing else is going to run its loops, 'bclaw adopt' makes this its home", a.root.Path("."), why)
}

func (a *Authority) moveHome(key seal.Key) error {
	cell, home := a.nextHome()
	for _, dir := range []store.Dir{a.root, cell.Dir} {
		if err := dir.Make(); err != nil {
			return err
		}
	}
	// A home must not outlive the one that it follows.
	if err := cell.Dir.Sync(); err != nil {
		return err
	}
	folder, err := a.root.FS.Identity()
	if err != nil {
		return err
	}
	home.Instance, home.Device, home.Folder = Token(10), key.Public(), folder
	if folder == a.Home.Folder {
		// It is still the same copy, so the worktrees and processes of its loops must still be found.
		home.Instance = a.Home.Instance
	}
	cell.Keys.Signer = key
	if _, err := cell.Publish(&home); err != nil {
		return err
	}
	read, err := Read(a.root)
	if err == nil {
		*a = *read
	}
	return err
}

// Token returns n random characters, at most 26, that are safe in a path and in a git ref.
func Token(n int) string { return strings.ToLower(rand.Text()[:n]) }
