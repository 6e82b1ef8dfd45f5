//go:build !linux && !darwin

package store

import "errors"

// Identity implements FS.
func (Disk) Identity() (string, error) { return "", errors.ErrUnsupported }
