// Package examples embeds the example that bclaw demo runs: a plan, and a
// project.txtar that holds the project which the plan works on. The project is
// an archive so that its failing tests are not this module's.
package examples

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/tools/txtar"
)

//go:embed demo
var files embed.FS

const projectFile = "project.txtar"

// Copy lays an example out in an empty folder.
func Copy(name, dir string) error {
	example, err := fs.Sub(files, name)
	if err != nil {
		return err
	}
	archive, err := fs.ReadFile(example, projectFile)
	if err != nil {
		return err
	}
	project, err := txtar.FS(txtar.Parse(archive))
	if err != nil {
		return err
	}
	for _, part := range []fs.FS{example, project} {
		if err := os.CopyFS(dir, part); err != nil {
			return err
		}
	}
	return os.Remove(filepath.Join(dir, projectFile))
}
