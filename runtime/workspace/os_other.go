//go:build !unix

package workspace

import (
	"errors"
	"os/exec"
)

// Worktrees need change times and inode numbers, so here only reading a repository works.

type handle int

func detach(*exec.Cmd)                     {}
func openFolder(string) (handle, error)    { return 0, errors.ErrUnsupported }
func (handle) close()                      {}
func (handle) lstat(string) (stamp, error) { return stamp{}, errors.ErrUnsupported }
func lstat(string) (stamp, error)          { return stamp{}, errors.ErrUnsupported }
func syncFolder(string) error              { return errors.ErrUnsupported }
