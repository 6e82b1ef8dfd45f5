package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Dir is a folder of a store.
type Dir struct {
	FS   FS
	Name string
}

// Root returns the top folder of a store.
func Root(fsys FS) Dir { return Dir{fsys, "."} }

// Sub returns a folder inside d, which need not exist.
func (d Dir) Sub(name string) Dir { return Dir{d.FS, d.Join(name)} }

// Join names a file of d for d.FS.
func (d Dir) Join(name string) string { return path.Join(d.Name, name) }

// Path says where a person would find a file of d.
func (d Dir) Path(name string) string { return d.FS.Path(d.Join(name)) }

// Make creates d if need be, durably. Its parent must exist.
func (d Dir) Make() error {
	if err := d.FS.Mkdir(d.Name); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.Sub("..").Sync()
}

// Sync makes the entries of d durable, whoever made them.
func (d Dir) Sync() error { return d.FS.SyncDir(d.Name) }

// Read returns a file's content.
func (d Dir) Read(name string) ([]byte, error) { return d.FS.ReadFile(d.Join(name)) }

// temporary starts the name of a file that was never published and means nothing.
const temporary = ".tmp-"

// List returns the published names in d, sorted. A missing folder has none.
func (d Dir) List() ([]string, error) {
	names, err := d.FS.ReadDir(d.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, temporary) }), err
}

// Tidy removes the drafts that crashes left in d. Nothing may be publishing there.
func (d Dir) Tidy() error {
	names, err := d.FS.ReadDir(d.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range names {
		if strings.HasPrefix(name, temporary) {
			err = errors.Join(err, d.FS.Remove(d.Join(name)))
		}
	}
	return err
}

// Publish writes a file unless the name is taken, and reports whether this call
// made it. Either way the file under that name is whole and durable on return.
//
// A hard link is the only step that both never overwrites and never shows half
// a file, so there is no other way when links fail.
func (d Dir) Publish(name string, data []byte) (won bool, err error) {
	draft := d.Join(temporary + rand.Text())
	file, err := d.FS.Create(draft)
	if err != nil {
		return false, err
	}
	err = errors.Join(writeDurably(file, data, 0), file.Close())
	if err == nil {
		err = d.FS.Link(draft, d.Join(name))
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM) {
			err = fmt.Errorf("%s is on a file system without hard links, which bclaw needs to decide anything exactly once: move it to a local disk (%w)", d.Path("."), err)
		}
	}
	won = err == nil
	// A draft that stays behind is only litter.
	_ = d.FS.Remove(draft)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return false, err
	}
	// A loser syncs too: the winner may have died before it could.
	if err := d.Sync(); err != nil {
		return false, err
	}
	return won, nil
}

func writeDurably(file File, data []byte, at int64) error {
	if _, err := file.WriteAt(data, at); err != nil {
		return err
	}
	return file.Sync()
}

// DamageError names a stored record that is not what was written.
type DamageError struct {
	// Record is a path, with a line number for a journal.
	Record string
	Cause  string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged: %s. Nothing is built on a damaged record: restore it from a copy of the git folder, or start a new loop from this one's branch", e.Record, e.Cause)
}
