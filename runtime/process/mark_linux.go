package process

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A mark tells which launch of which loop a process descends from.
//
// It travels as the soft value of a resource limit, far too high to limit
// anything. Unlike a process group, a variable or an open file, a limit survives
// all that a daemon does to cut its ties, and anyone can read it. And it is there
// from the fork on, so nothing needs recording for each child, and there is no
// instant at which a kill would lose track of one.
//
// Bit 62 is set, the next 42 name the loop, and the last 20 count its launches.
type mark uint64

const launchBits = 1<<20 - 1

func (m mark) family() mark         { return m &^ launchBits }
func (m mark) member(n uint64) mark { return m | mark(n&launchBits) }

// familyOf returns the mark of the loop that owns dir. It depends on the inode
// as well as a random seed, so a moved folder keeps it and a copy does not.
func familyOf(dir string) (family mark, first bool, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, false, err
	}
	// A link is made whole or not at all.
	path := filepath.Join(dir, "seed")
	err = os.Symlink(rand.Text(), path)
	if first = err == nil; !first && !errors.Is(err, fs.ErrExist) {
		return 0, false, err
	}
	seed, err := os.Readlink(path)
	if err != nil {
		return 0, false, err
	}
	var stat unix.Stat_t
	if err := unix.Stat(dir, &stat); err != nil {
		return 0, false, err
	}
	sum := sha256.Sum256(fmt.Append(nil, seed, stat.Dev, stat.Ino))
	return mark(1<<62 | binary.BigEndian.Uint64(sum[:])>>2).family(), first, nil
}

// carriers are the limits that can hold a mark, with their names in /proc. The
// first and last have had no effect since Linux 2.4.
var carriers = []struct {
	resource int
	name     string
}{
	{unix.RLIMIT_LOCKS, "Max file locks"},
	{unix.RLIMIT_RTTIME, "Max realtime timeout"},
	{unix.RLIMIT_RSS, "Max resident set"},
}

var forking sync.Mutex

// bestow calls fork while this process holds the mark. It takes the first limit
// that is not in use, so the children of a nested bclaw keep the outer one's mark
// too. If there is none, the child is known by its session alone.
func (m mark) bestow(fork func() (int, error)) (int, error) {
	forking.Lock()
	defer forking.Unlock()
	for _, carrier := range carriers {
		var old unix.Rlimit
		if unix.Getrlimit(carrier.resource, &old) == nil && old.Cur == unix.RLIM_INFINITY &&
			unix.Setrlimit(carrier.resource, &unix.Rlimit{Cur: uint64(m), Max: old.Max}) == nil {
			pid, err := fork()
			_ = unix.Setrlimit(carrier.resource, &old) // up to the hard limit, it cannot fail
			return pid, err
		}
	}
	return fork()
}

func marksOf(pid int) (marks []mark) {
	limits := readProc(pid, "limits")
	for _, carrier := range carriers {
		_, rest, _ := strings.Cut(limits, carrier.name)
		soft, _, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
		if value, err := strconv.ParseUint(soft, 10, 64); err == nil {
			marks = append(marks, mark(value))
		}
	}
	return marks
}
