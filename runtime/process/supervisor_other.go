//go:build !linux && !darwin

package process

import (
	"context"
	"errors"
	"runtime"
)

// Supported says what this system lacks.
func Supported() error {
	return errors.New("loops cannot run on " + runtime.GOOS +
		": bclaw has no way there to end every process that an agent starts; use Linux (WSL 2 on Windows) or macOS")
}

// CanConfine reports whether children can be confined.
func CanConfine() bool { return false }

// DiskFull is never asked on this system.
func DiskFull(string, bool) bool { return false }

// A Supervisor cannot be had on this system.
type Supervisor struct{}

// NewSupervisor fails as Supported does.
func NewSupervisor(string) (*Supervisor, error) { return nil, Supported() }

// EndStrays fails as Supported does.
func (*Supervisor) EndStrays() (int, error) { return 0, Supported() }

// Run fails as Supported does.
func (*Supervisor) Run(context.Context, Spec) (Exit, error) { return Exit{Code: -1}, Supported() }
