package compiler

import (
	"io/fs"
	"os"
	"path/filepath"
)

// stamps holds how files and folders looked when a plan was checked; nil for one that was not there.
type stamps map[string]fs.FileInfo

// stampsOf takes in the folders of imports, since a whole folder may have been imported.
func stampsOf(r *result) stamps {
	s := stamps{}
	for _, path := range r.reads {
		s[path], _ = os.Stat(path)
	}
	for _, path := range r.imports {
		s[filepath.Dir(path)], _ = os.Stat(filepath.Dir(path))
	}
	return s
}

func (s stamps) hold() bool {
	for path, was := range s {
		is, err := os.Stat(path)
		if err != nil || was == nil || !os.SameFile(was, is) || was.Size() != is.Size() || !was.ModTime().Equal(is.ModTime()) {
			return false
		}
	}
	return true
}
