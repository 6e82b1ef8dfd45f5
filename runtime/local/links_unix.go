//go:build unix

package local

import (
	"io/fs"
	"syscall"
)

func hasOneName(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 1 }
