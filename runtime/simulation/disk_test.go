package simulation

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
)

// disk promises what POSIX does and no more: a file's data is durable once the
// file is synced, and a name once its folder is. Nothing else is ordered.
type disk struct {
	// top holds the store's root, under the name ".".
	top      *node
	identity string
}

// node is a file or a folder.
type node struct {
	// data is what a reader sees, due what the next sync will write, and saved what the disk has. None is changed in place.
	data, due, saved []byte

	// entries is nil for a file. pending is what has been done to it since kept was synced.
	entries, kept map[string]*node
	pending       []entry

	// For the checks: who published a cell, and what it holds.
	by     *process
	launch *authority.Launch
	close  *attempt.Close
}

// entry gives a name to a node, or takes it away if that is nil.
type entry struct {
	name string
	node *node
}

func newDisk() *disk { return &disk{top: newFolder(), identity: "original"} }

func newFolder() *node { return &node{entries: map[string]*node{}, kept: map[string]*node{}} }

func split(name string) (dir, base string) {
	if name == "." {
		return "..", "."
	}
	return path.Dir(name), path.Base(name)
}

// find returns nil if there is no such name.
func (d *disk) find(name string) *node {
	return d.walk(name, func(n *node) map[string]*node { return n.entries })
}

// durable is find, by the names that no power loss can take.
func (d *disk) durable(name string) *node {
	return d.walk(name, func(n *node) map[string]*node { return n.kept })
}

func (d *disk) walk(name string, in func(*node) map[string]*node) *node {
	if name == ".." {
		return d.top
	}
	n := in(d.top)["."]
	if name == "." {
		return n
	}
	for part := range strings.SplitSeq(name, "/") {
		if n == nil {
			break
		}
		n = in(n)[part]
	}
	return n
}

func (e entry) applyTo(entries map[string]*node) {
	if e.node == nil {
		delete(entries, e.name)
	} else {
		entries[e.name] = e.node
	}
}

func (n *node) set(name string, to *node) {
	e := entry{name, to}
	e.applyTo(n.entries)
	n.pending = append(n.pending, e)
}

func (n *node) sync() {
	for _, e := range n.pending {
		e.applyTo(n.kept)
	}
	n.saved, n.pending = n.due, nil
}

func (n *node) synced() bool { return bytes.Equal(n.data, n.saved) }

func (n *node) write(data []byte, at int) {
	n.data, n.due = overlay(n.data, data, at), overlay(n.due, data, at)
}

func overlay(old, data []byte, at int) []byte {
	if at == len(old) {
		return append(old, data...)
	}
	changed := resized(old, max(len(old), at+len(data)))
	copy(changed[at:], data)
	return changed
}

// resized returns a copy, cut short or filled with zeros.
func resized(data []byte, size int) []byte {
	out := make([]byte, size)
	copy(out, data)
	return out
}

func (n *node) truncate(size int) { n.data, n.due = resized(n.data, size), resized(n.due, size) }

// failSync gives up on the data that was due. With evict it also leaves the cache.
func (n *node) failSync(evict bool) {
	if n.due = resized(n.saved, len(n.data)); evict {
		n.data = slices.Clip(n.due)
	}
}

const sector = 512

func (d *disk) losePower(luck *rand.Rand) { d.top.losePower(luck) }

func (n *node) losePower(luck *rand.Rand) {
	if n.entries == nil {
		if !bytes.Equal(n.due, n.saved) {
			n.saved = n.remains(luck)
		}
		n.data, n.due = slices.Clip(n.saved), slices.Clip(n.saved)
		return
	}
	// The names of drafts are random, so they go in the order of their making, and no luck is spent on what they hold.
	for _, e := range n.pending {
		if luck.IntN(2) == 0 {
			e.applyTo(n.kept)
		}
	}
	n.entries, n.pending = maps.Clone(n.kept), nil
	for _, name := range slices.Sorted(maps.Keys(n.entries)) {
		if !isDraft(name) {
			n.entries[name].losePower(luck)
		}
	}
}

// remains picks what a file with unsynced changes holds after a power loss.
func (n *node) remains(luck *rand.Rand) []byte {
	size := len(n.due)
	switch luck.IntN(4) {
	case 0:
		return n.saved
	case 1:
		return n.due
	case 2:
		short, long := min(size, len(n.saved)), max(size, len(n.saved))
		size = short + luck.IntN(long-short+1)
	}
	left, holes := resized(n.saved, size), luck.IntN(2) == 0
	for at := 0; at < min(size, len(n.due)); at += sector {
		if !holes || luck.IntN(2) == 0 {
			copy(left[at:], n.due[at:min(at+sector, len(n.due))])
		}
	}
	return left
}

// A disk that lost too little would let every other test here pass.
func TestTheDiskLosesAllThatItMay(t *testing.T) {
	old, fresh := bytes.Repeat([]byte("o"), 700), bytes.Repeat([]byte("n"), 2000)
	names, shapes := map[[2]bool]bool{}, map[string]bool{}
	for seed := range uint64(200) {
		folder, file, failed := newFolder(), &node{}, &node{}
		folder.set("file", file)
		folder.set("failed", failed)
		folder.sync()
		folder.set("first", &node{})
		folder.set("second", &node{})
		file.write(old, 0)
		file.sync()
		file.write(fresh, len(old))
		failed.write(old, 0)
		failed.failSync(false)
		failed.sync()
		if !bytes.Equal(failed.data, old) {
			t.Fatal("a failed sync emptied the cache")
		}

		folder.losePower(rand.New(rand.NewPCG(seed, 0)))
		rest, whole := bytes.CutPrefix(file.data, old)
		if !whole || folder.entries["file"] != file || bytes.Contains(failed.data, []byte("o")) {
			t.Fatalf("seed %d: what was synced is lost, or what failed to sync is not", seed)
		}
		names[[2]bool{folder.entries["first"] != nil, folder.entries["second"] != nil}] = true
		switch {
		case bytes.Contains(rest, []byte("\x00n")):
			shapes["a hole"] = true
		case len(rest) == 0:
			shapes["nothing"] = true
		case bytes.Equal(rest, fresh):
			shapes["all"] = true
		case bytes.HasPrefix(fresh, rest):
			shapes["a prefix"] = true
		}
	}
	if len(names) != 4 || len(shapes) != 4 {
		t.Errorf("the names that survived were %v, and the data %v", names, shapes)
	}
}
