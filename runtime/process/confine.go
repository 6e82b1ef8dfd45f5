package process

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/runtime/paths"
)

// Confinement limits where a child and its descendants write. Paths are
// absolute, start with "~/", or are relative to the child's folder.
type Confinement struct {
	// Writable lists files and folders; those that do not exist are passed over.
	// /dev/null, terminals, /dev/shm and the like are always writable.
	Writable []string
	// Protected paths are never writable. The kernel can only allow, so a Writable
	// folder above one stands for its other entries, and takes no new ones. A
	// Writable that is named inside one is granted.
	Protected []string
	// Secret paths are protected, and the files in them cannot be read. Nor can an
	// entry that appears in a folder above one after the child has started.
	Secret []string
}

// Bounds is a Confinement in real paths.
type Bounds Confinement

// Bounds returns the child's confinement for another sandbox to hold. It lists only paths that exist.
func (s Spec) Bounds() Bounds {
	b := s.bounds(func(paths []string) []string {
		out := make([]string, len(paths))
		for i, path := range paths {
			out[i] = realPath(path)
		}
		return out
	})
	missing := func(path string) bool { return !paths.Exists(path) }
	return Bounds{slices.DeleteFunc(b.Writable, missing), slices.DeleteFunc(b.Protected, missing), slices.DeleteFunc(b.Secret, missing)}
}

func (s Spec) bounds(resolve func([]string) []string) Bounds {
	writable, protected := s.absolute(s.Confine.Writable), s.absolute(s.Confine.Protected)
	b := Bounds{Protected: resolve(protected), Secret: resolve(s.absolute(s.Confine.Secret))}
	holes := slices.Concat(b.Protected, b.Secret)
	inside := func(path string, folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
	}
	for i, path := range resolve(writable) {
		// An earlier child may have left a link where a cache was.
		strayed := inside(path, holes) && !inside(writable[i], holes) && !inside(writable[i], protected)
		if !strayed && !inside(path, b.Secret) {
			b.Writable = append(b.Writable, path)
		}
	}
	return b
}

func (s Spec) absolute(paths []string) []string {
	var out []string
	for _, path := range paths {
		if path == "~" || strings.HasPrefix(path, "~/") {
			home := Getenv(s.Env, "HOME")
			if home == "" {
				continue
			}
			path = home + path[1:]
		}
		if path != "" {
			out = append(out, from(s.Dir, path))
		}
	}
	return out
}

// within reports whether path is folder or lies below it. Both are clean.
func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == filepath.Separator || folder == "/")
}

// above reports whether one of paths lies strictly below folder.
func above(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return path != folder && within(path, folder) })
}

// around returns the fewest paths that cover root except for the holes in it.
// All are real paths: a symbolic link is left out, as it may lead into a hole.
func around(root string, holes []string) []string {
	if slices.Contains(holes, root) {
		return nil
	}
	if !above(root, holes) {
		return []string{root}
	}
	entries, _ := os.ReadDir(root) // what cannot be listed is not granted
	var paths []string
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			paths = append(paths, around(filepath.Join(root, entry.Name()), holes)...)
		}
	}
	return paths
}

// realPath resolves the symbolic links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
