package local

import (
	"errors"
	"fmt"
	"os"
)

// openLeft opens a file that a child left below a folder. It follows no link
// out of the folder, and opens nothing that could block, such as a pipe.
func openLeft(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	return root.Open(name)
}

// removeLeft removes a file below a folder, if it is there, and follows no link out of the folder.
func removeLeft(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(root.RemoveAll(name), root.Close())
}
