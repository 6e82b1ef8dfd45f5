//go:build linux || darwin

package process

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sync"
	"syscall"
	"time"
)

// streams are a child's standard files, and the copying from them.
type streams struct {
	childEnds [3]*os.File
	pipes     []*os.File
	copied    chan error
}

func openStreams(spec Spec) (*streams, error) {
	s := &streams{copied: make(chan error, 2)}
	var errs [3]error
	s.childEnds[0], errs[0] = os.Open(cmp.Or(spec.Stdin, os.DevNull))
	s.childEnds[1], errs[1] = s.output(spec.Stdout)
	if reflect.ValueOf(&spec.Stdout).Elem().Comparable() && spec.Stdout == spec.Stderr {
		s.childEnds[2] = s.childEnds[1]
	} else {
		s.childEnds[2], errs[2] = s.output(spec.Stderr)
	}
	if err := errors.Join(errs[:]...); err != nil {
		s.closeChildEnds()
		return nil, errors.Join(err, s.finish())
	}
	return s, nil
}

func (s *streams) output(w io.Writer) (*os.File, error) {
	if w == nil {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	ours, theirs, err := os.Pipe()
	if err == nil {
		s.pipes = append(s.pipes, ours)
		go func() { s.copied <- pump(w, ours) }()
	}
	return theirs, err
}

func (s *streams) descriptors() []uintptr {
	return []uintptr{s.childEnds[0].Fd(), s.childEnds[1].Fd(), s.childEnds[2].Fd()}
}

func (s *streams) closeChildEnds() {
	for _, f := range s.childEnds {
		_ = f.Close() // harmless on nil, and twice
	}
}

// finish delivers what is in the pipes. It does not wait for their end: a child
// may have handed one to a process that is not ours, such as a shared ssh.
func (s *streams) finish() (err error) {
	for _, pipe := range s.pipes {
		_ = pipe.SetReadDeadline(time.Unix(0, 1)) // fails if pump has closed it
	}
	for range s.pipes {
		err = errors.Join(err, <-s.copied)
	}
	if err != nil {
		return fmt.Errorf("keeping a process's output: %w", err)
	}
	return nil
}

type pipeBuffer [64 << 10]byte

var pipeBuffers = sync.Pool{New: func() any { return new(pipeBuffer) }}

// pump copies pipe to w. If w fails it reads on, so that the child is not blocked.
func pump(w io.Writer, pipe *os.File) (failed error) {
	buf := pipeBuffers.Get().(*pipeBuffer)
	defer pipeBuffers.Put(buf)
	defer func() { _ = pipe.Close() }()
	deliver := func(n int) {
		if n > 0 && failed == nil {
			_, failed = w.Write(buf[:n])
		}
	}
	var err error
	for err == nil {
		var n int
		n, err = pipe.Read(buf[:])
		deliver(n)
	}
	if errors.Is(err, io.EOF) {
		return failed
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	err = raw.Control(func(fd uintptr) {
		// The pipe does not block, and an unprivileged one holds 1 MB at most.
		for left, n := 1<<20, 1; left > 0 && n > 0; left -= n {
			n, _ = syscall.Read(int(fd), buf[:])
			deliver(n)
		}
	})
	return cmp.Or(failed, err)
}
