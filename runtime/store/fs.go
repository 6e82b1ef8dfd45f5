// Package store keeps durable files: cells that are written once, blobs, and
// append-only journals. It knows nothing of what they hold.
package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// FS is every file operation that durability rests on, so that tests can put a
// disk that crashes in its place. Names are slash-separated, from the store's root.
type FS interface {
	// Create makes a new file, and fails if the name is taken.
	Create(name string) (File, error)
	// Edit opens a file for writing, making it if need be.
	Edit(name string) (File, error)
	ReadFile(name string) ([]byte, error)
	// ReadDir returns sorted names.
	ReadDir(name string) ([]string, error)
	Mkdir(name string) error
	Link(from, to string) error
	Remove(name string) error
	// SyncDir makes the entries of a folder durable.
	SyncDir(name string) error
	// Lock takes a lock that ends with the process, or returns a *LockedError at once.
	Lock(name string) (io.Closer, error)
	// Holder says who has the lock, without taking it; nil if no one does.
	Holder(name string) *LockedError
	// Identity stays the same when the root is renamed, and differs for a copy of it.
	Identity() (string, error)
	// Path says where a person would find the file.
	Path(name string) string
}

// File is a file open for writing.
type File interface {
	io.WriterAt
	io.Closer
	Sync() error
	Truncate(size int64) error
}

// Disk is the real file system, below the folder that it names.
type Disk string

// Path implements FS.
func (d Disk) Path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

// Create implements FS.
func (d Disk) Create(name string) (File, error) {
	return os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Edit implements FS.
func (d Disk) Edit(name string) (File, error) {
	return os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE, 0o600)
}

// ReadFile implements FS.
func (d Disk) ReadFile(name string) ([]byte, error) { return os.ReadFile(d.Path(name)) }

// ReadDir implements FS.
func (d Disk) ReadDir(name string) ([]string, error) {
	entries, err := os.ReadDir(d.Path(name))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Mkdir implements FS.
func (d Disk) Mkdir(name string) error { return os.Mkdir(d.Path(name), 0o755) }

// Link implements FS.
func (d Disk) Link(from, to string) error { return os.Link(d.Path(from), d.Path(to)) }

// Remove implements FS.
func (d Disk) Remove(name string) error { return os.Remove(d.Path(name)) }

// SyncDir implements FS.
func (d Disk) SyncDir(name string) error {
	dir, err := os.Open(d.Path(name))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
