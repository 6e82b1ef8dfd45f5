package diagnostics

import (
	"path/filepath"

	"bclaw/lang"
)

// pathFrom names a file as code hosts do: from the repository's top, with slashes.
// The name of a file that is not below top is absolute.
func pathFrom(top string, src *lang.Source) (path string, below bool) {
	path = lang.RealPath(src.Name)
	if rel, err := filepath.Rel(top, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel), true
	}
	return filepath.ToSlash(path), false
}

// endOf is the position just after r.
func endOf(r lang.Range) lang.Position {
	r.Start = r.End
	return r.Position()
}
