// Package paths answers the questions about a file's place that many packages ask.
package paths

import (
	"os"
	"path/filepath"
)

// Exists follows links, so one that dangles does not exist.
func Exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// Below gives the way from a folder to a name, with slashes, and whether that is the folder or lies in it.
// It goes by the text alone, and follows no link.
func Below(folder, name string) (rel string, inside bool) {
	rel, err := filepath.Rel(folder, name)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}
