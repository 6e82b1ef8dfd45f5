// Package process starts, confines, times out and ends the programs that a
// loop runs, and keeps what they print.
package process

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Spec describes one child.
type Spec struct {
	Argv    []string
	Dir     string
	Env     []string      // all of it; the last value of a name wins, and PWD is set to Dir
	Stdin   string        // a file, or "" for none
	Timeout time.Duration // 0 for none
	// A nil writer discards. The same writer in both gets the streams in the
	// order printed; different writers are called concurrently.
	Stdout, Stderr io.Writer
	Confine        *Confinement // nil for none
}

// Exit says how a child ended.
type Exit struct {
	Code                int // -1 if it did not exit by itself
	Signal              syscall.Signal
	TimedOut, Cancelled bool
	Elapsed             time.Duration // until it exited, or was told to
}

// Success reports whether the child exited with 0 before it was told to stop.
func (e Exit) Success() bool {
	return e.Code == 0 && e.Signal == 0 && !e.TimedOut && !e.Cancelled
}

func (e Exit) String() string {
	switch {
	case e.TimedOut:
		return fmt.Sprintf("timed out after %s", e.Elapsed)
	case e.Cancelled:
		return "cancelled"
	case e.Signal != 0:
		return fmt.Sprintf("ended by signal %d (%s)", int(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// StartError says that a program could not start, through no fault of ours.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string { return fmt.Sprintf("cannot start %q: %v", e.Program, e.Err) }
func (e *StartError) Unwrap() error { return e.Err }

// LookPath finds a program as Run does: a name with a slash from dir, any other
// on the PATH of env. Relative entries of PATH are passed over, or a file in a
// worktree could stand in for the test runner. Its error is a *StartError.
func LookPath(program, dir string, env []string) (string, error) {
	if strings.Contains(filepath.ToSlash(program), "/") {
		path, err := filepath.Abs(from(dir, program))
		if err == nil {
			path, err = exec.LookPath(path)
		}
		if err != nil {
			return "", &StartError{program, whyNotRunnable(err)}
		}
		return path, nil
	}
	for _, folder := range programFolders(env) {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return path, nil
		}
	}
	return "", &StartError{program, errors.New("not found on PATH; install it, or give its full path")}
}

func whyNotRunnable(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return errors.New("it is not executable; chmod +x it, or name its interpreter first")
	}
	if lookup, ok := errors.AsType[*exec.Error](err); ok {
		return lookup.Err
	}
	return err
}

// from resolves path against dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
