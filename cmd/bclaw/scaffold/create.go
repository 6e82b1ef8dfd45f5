package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// Create writes all of the files below the current folder, or none. It replaces nothing, not even a dangling link.
func Create(files []File) (err error) {
	var made []string
	defer func() {
		if err != nil {
			for _, name := range slices.Backward(made) {
				_ = os.Remove(name) // the first fault is the one to tell
			}
		}
	}()
	var mkdir func(dir string) error
	mkdir = func(dir string) error {
		if _, err := os.Lstat(dir); err == nil || dir == "." {
			return nil
		}
		if err := mkdir(path.Dir(dir)); err != nil {
			return err
		}
		made = append(made, dir)
		return os.Mkdir(dir, 0o777)
	}
	for _, file := range files {
		if err := mkdir(path.Dir(file.Name)); err != nil {
			return err
		}
		out, err := os.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s already exists, so nothing was written: keep using it, or move it aside and try again", file.Name)
		} else if err != nil {
			return err
		}
		made = append(made, file.Name)
		_, err = out.WriteString(file.Text)
		if err := errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	return nil
}
