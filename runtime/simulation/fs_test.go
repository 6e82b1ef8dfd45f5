package simulation

import (
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"bclaw/runtime/store"
)

// files is the disk as one process sees it.
type files struct{ *process }

func isDraft(base string) bool { return strings.HasPrefix(base, ".tmp-") }

// kindOf says what a name in the store is for, or "" if the layout has no place for it.
func kindOf(name string) string {
	dir, base := split(name)
	switch folder := path.Base(dir); {
	case isDraft(base):
		return "draft"
	case folder == "..":
		return "root"
	case folder == "homes", folder == "activations", folder == "blobs", folder == "loops":
		return strings.TrimSuffix(folder, "s")
	}
	for part := range strings.SplitSeq(base, ".") {
		if slices.Contains(layout, part) {
			return part
		}
	}
	return ""
}

var (
	sealedKinds = []string{"journal", "launch", "close", "late", "decision", "baseline", "cancel", "pause", "drain", "release"}
	layout      = append([]string{"homes", "rollouts", "activations", "loops", "cells", "blobs", "guard", "ack", "plan", "head", "lock"}, sealedKinds...)
)

// make gives a new name to a node.
func (f files) make(name string, n *node) error {
	dir, base := split(name)
	switch folder := f.disk.find(dir); {
	case folder == nil:
		return fs.ErrNotExist
	case folder.entries[base] != nil:
		return fs.ErrExist
	default:
		f.require(kindOf(name) != "", i18, "%s has no place in the store", name)
		folder.set(base, n)
		return nil
	}
}

func (f files) Create(name string) (store.File, error) {
	if err := f.step(op{"create", kindOf(name)}); err != nil {
		return nil, err
	}
	f.require(kindOf(name) == "draft", i12, "%s is written under its final name", name)
	n := &node{}
	return &handle{f, name, n}, f.make(name, n)
}

func (f files) Edit(name string) (store.File, error) {
	if err := f.step(op{"open", kindOf(name)}); err != nil {
		return nil, err
	}
	f.require(kindOf(name) == "journal", i11, "%s is opened to be changed", name)
	if n := f.disk.find(name); n != nil {
		return &handle{f, name, n}, nil
	}
	n := &node{}
	return &handle{f, name, n}, f.make(name, n)
}

func (f files) read(name string) (*node, error) {
	if !f.polling.Load() {
		// A driver reads the authority under a mutex, and a bubble cannot wait for a goroutine that waits for one.
		if !f.drives || strings.HasPrefix(name, "loops") {
			f.yield()
		}
		if err := f.strike(op{"read", kindOf(name)}, nil); err != nil {
			return nil, err
		}
	}
	if n := f.disk.find(name); n != nil {
		return n, nil
	}
	return nil, fs.ErrNotExist
}

func (f files) ReadFile(name string) ([]byte, error) {
	n, err := f.read(name)
	if err != nil {
		return nil, err
	}
	return slices.Clip(n.data), nil
}

func (f files) ReadDir(name string) ([]string, error) {
	n, err := f.read(name)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(n.entries)), nil
}

func (f files) Mkdir(name string) error {
	if err := f.step(op{"mkdir", kindOf(name)}); err != nil {
		return err
	}
	return f.make(name, newFolder())
}

func (f files) Link(from, to string) error {
	link := func() error {
		n := f.disk.find(from)
		err := f.make(to, n)
		if err == nil {
			f.published(to, n)
		}
		return err
	}
	// A link that reports an error may have been made.
	err := f.try(op{"link", kindOf(to)}, func(b blow) {
		if b == eio && f.luck.IntN(2) == 0 {
			_ = link()
		}
	})
	if err != nil {
		return err
	}
	return link()
}

func (f files) Remove(name string) error {
	if err := f.step(op{"remove", kindOf(name)}); err != nil {
		return err
	}
	f.require(kindOf(name) == "draft", i4, "%s is removed", name)
	dir, base := split(name)
	f.disk.find(dir).set(base, nil)
	return nil
}

// SyncDir is named after the last thing that it makes durable.
func (f files) SyncDir(name string) error {
	o, folder := op{verb: "syncdir"}, f.disk.find(name)
	if folder == nil {
		return fs.ErrNotExist
	}
	for _, e := range folder.pending {
		if !isDraft(e.name) {
			o.what = kindOf(path.Join(name, e.name))
		}
	}
	err := f.step(o)
	if err == nil {
		folder.sync()
	}
	return err
}

func (f files) Lock(name string) (io.Closer, error) {
	if err := f.step(op{verb: "lock"}); err != nil {
		return nil, err
	}
	if f.disk.find(path.Dir(name)) == nil {
		return nil, fs.ErrNotExist
	} else if holder := f.Holder(name); holder != nil {
		return nil, holder
	}
	f.locks[name], f.drives = f.process, true
	return lock{f, name}, nil
}

type lock struct {
	files
	name string
}

func (l lock) Close() error {
	if !l.dead {
		delete(l.locks, l.name)
	}
	return nil
}

func (f files) Holder(name string) *store.LockedError {
	if holder := f.locks[name]; holder != nil {
		return &store.LockedError{PID: holder.id + 1}
	}
	return nil
}

func (f files) Identity() (string, error) {
	_, err := f.read(".")
	return f.disk.identity, err
}

func (files) Path(name string) string { return name }

// handle is an open file.
type handle struct {
	files
	name string
	node *node
}

func (h *handle) WriteAt(data []byte, at int64) (int, error) {
	write := func(part []byte) {
		h.writing(h.name, part, int(at) < len(h.node.data))
		h.node.write(part, int(at))
	}
	if err := h.try(op{"write", kindOf(h.name)}, func(blow) { write(data[:h.luck.IntN(len(data)+1)]) }); err != nil {
		return 0, err
	}
	write(data)
	return len(data), nil
}

func (h *handle) Sync() error {
	err := h.try(op{"sync", kindOf(h.name)}, func(b blow) {
		if b == drop || b == forget {
			h.node.failSync(b == drop)
		}
	})
	if err == nil {
		h.node.sync()
	}
	return err
}

func (h *handle) Truncate(size int64) error {
	err := h.step(op{"truncate", kindOf(h.name)})
	if err == nil {
		h.node.truncate(int(size))
	}
	return err
}

func (h *handle) Close() error { return h.step(op{"close", kindOf(h.name)}) }
