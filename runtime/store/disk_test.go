//go:build linux || darwin

package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestLockHasOneHolder(t *testing.T) {
	disk := Disk(t.TempDir())
	for range 2 {
		if holder := disk.Holder("lock"); holder != nil {
			t.Fatalf("a free lock is held by %v", holder)
		}
		lock, err := disk.Lock("lock")
		check(t, err)
		_, err = disk.Lock("lock")
		if locked, ok := errors.AsType[*LockedError](err); !ok || locked.PID != os.Getpid() || disk.Holder("lock") == nil {
			t.Fatalf("locking again gave %v", err)
		}
		check(t, lock.Close())
	}
}

func TestIdentityFollowsARenameAndNotAName(t *testing.T) {
	top := t.TempDir()
	a, b := filepath.Join(top, "a"), filepath.Join(top, "b")
	identity := func(dir string) string {
		id, err := Disk(dir).Identity()
		check(t, err)
		return id
	}
	check(t, os.Mkdir(a, 0o700))
	first := identity(a)
	check(t, errors.Join(os.Rename(a, b), os.Mkdir(a, 0o700)))
	if identity(b) != first || identity(a) == first {
		t.Errorf("it was %s; renamed it is %s, and a new folder in its place is %s", first, identity(b), identity(a))
	}
}
