//go:build !unix

package store

import (
	"errors"
	"io"
)

// Lock implements FS.
func (Disk) Lock(string) (io.Closer, error) { return nil, errors.ErrUnsupported }

// Holder implements FS.
func (Disk) Holder(string) *LockedError { return nil }
