//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner does what the user may: only root can give a file away, but a member can give it to a group.
func keepOwner(file *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}
