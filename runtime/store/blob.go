package store

import (
	"errors"
	"io/fs"

	"bclaw/compiler/plan"
)

// Blobs is a folder of files named by their digests.
type Blobs struct{ Dir }

// Put stores data durably.
func (b Blobs) Put(data []byte) error {
	if err := b.Make(); err != nil {
		return err
	}
	_, err := b.Publish(plan.Sum(data).Hex(), data)
	return err
}

// Get returns the data with that digest.
func (b Blobs) Get(digest plan.Digest) ([]byte, error) {
	data, err := b.Read(digest.Hex())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &DamageError{b.Path(digest.Hex()), "it is missing"}
	case err == nil && plan.Sum(data) != digest:
		return nil, &DamageError{b.Path(digest.Hex()), "its content does not match its name"}
	}
	return data, err
}
