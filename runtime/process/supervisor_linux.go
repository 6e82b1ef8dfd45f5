package process

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Supervisor runs one loop's children.
//
// Each child carries a mark that its descendants inherit (see mark), and this
// process adopts those that lose their parent. So when a child has exited, all
// that is left of it hangs from one of our own children, and one short read
// shows whether there is any. Only then is /proc searched for the mark.
//
// Other code in this process may start programs too, but must leave them in our
// session: that is what sets them apart.
type Supervisor struct {
	family   mark
	first    bool // no Supervisor had this folder before
	session  int
	launches atomic.Uint64
	reads    readLayer
}

// NewSupervisor makes this process a subreaper. The folder dir, made if need be,
// is private to one loop, and lets a later Supervisor find this one's children.
func NewSupervisor(dir string) (*Supervisor, error) {
	self, ok := inspect(os.Getpid())
	if !ok {
		return nil, errors.New("cannot keep track of processes without /proc; mount it")
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("becoming a subreaper: %w", err)
	}
	family, first, err := familyOf(dir)
	if err != nil {
		return nil, fmt.Errorf("keeping track of processes: %w", err)
	}
	return &Supervisor{family: family, first: first, session: self.session}, nil
}

// EndStrays ends what earlier Supervisors of the same folder left running. Call
// it before Run, and only when none of them is alive.
func (s *Supervisor) EndStrays() (ended int, err error) {
	if s.first {
		return 0, nil
	}
	stray := func(p procInfo) bool {
		return p.session != s.session && slices.ContainsFunc(marksOf(p.pid), func(m mark) bool { return m.family() == s.family })
	}
	// A search can miss a process that forks and exits meanwhile, so two must agree.
	empty := 0
	return endAll(func() ([]target, bool, error) {
		targets, err := search(stray)
		if empty++; len(targets) > 0 {
			empty = 0
		}
		return targets, empty == 2, err
	})
}

// A child stays a zombie until collect, so that its pid, which also names its
// session, cannot pass to another process.
type child struct {
	pid        int
	mark       mark
	ourSession int
	exited     chan struct{}
}

func (s *Supervisor) start(spec Spec, fork func() (int, error)) (*child, error) {
	c := &child{mark: s.family.member(s.launches.Add(1)), ourSession: s.session, exited: make(chan struct{})}
	start := func() (err error) {
		c.pid, err = c.mark.bestow(fork)
		return err
	}
	var err error
	if spec.Confine != nil {
		err = s.reads.confined(spec, start)
	} else {
		err = start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(c.exited)
		for errors.Is(unix.Waitid(unix.P_PID, c.pid, nil, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
			continue
		}
	}()
	return c, nil
}

func (c *child) owns(p procInfo) bool {
	return p.session == c.pid || p.session != c.ourSession && slices.Contains(marksOf(p.pid), c.mark)
}

// reapOrphans collects the child's descendants that have died in our care, and
// reports whether we had any, dead or not: a dead one may just have left others.
func (c *child) reapOrphans() (found bool) {
	for _, pid := range adopted() {
		if pid == c.pid {
			continue
		}
		if p, ok := inspect(pid); ok && c.owns(p) {
			found = true
			if p.dead {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG|unix.WALL, nil)
			}
		}
	}
	return found
}

func (c *child) survivors() ([]target, bool, error) {
	exited := c.hasExited()
	if orphans := c.reapOrphans(); exited && !orphans {
		return nil, true, nil
	}
	targets, err := search(c.owns)
	return targets, false, err
}

func (c *child) collect() (syscall.WaitStatus, error) { return waitFor(c.pid) }
