package main

import (
	"errors"
	"os"
	"path/filepath"
)

// replaceFile gives a file new content, with its mode and owner, all at once or not at all.
func replaceFile(path, content string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// No search for plans and no import of a folder matches this name.
	next, err := os.CreateTemp(filepath.Dir(path), ".bclaw-fmt-*")
	if err != nil {
		return err
	}
	_, err = next.WriteString(content)
	keepOwner(next, info)
	if err = errors.Join(err, next.Chmod(info.Mode()), next.Sync(), next.Close()); err == nil {
		err = os.Rename(next.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(next.Name()))
	}
	return nil
}
