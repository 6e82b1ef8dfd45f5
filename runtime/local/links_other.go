//go:build !unix

package local

import "io/fs"

func hasOneName(fs.FileInfo) bool { return false }
