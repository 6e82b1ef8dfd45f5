package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/runtime/paths"
	"bclaw/runtime/workspace"
)

// These run only while no program of the observation does, so a path that was checked stays as it was.

// realPath is absolute, and has its links resolved if it exists.
func realPath(name string) string {
	name, _ = filepath.Abs(name)
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// covered reports whether a slash-separated name is one of some paths, or below one.
func covered(name string, paths []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return name == p || strings.HasPrefix(name, p+"/") })
}

// plain reports whether all that exists of the way from root to a folder is real folders.
func plain(root, folder string) bool {
	for part := range strings.SplitSeq(folder, "/") {
		root = filepath.Join(root, part)
		if info, err := os.Lstat(root); err != nil || !info.IsDir() {
			return errors.Is(err, fs.ErrNotExist)
		}
	}
	return true
}

// readPlain reads a regular file that no link leads to, and that holds at most limit bytes.
func readPlain(root, name string, limit int64) ([]byte, error) {
	file := filepath.Join(root, name)
	info, err := os.Lstat(file)
	if err != nil {
		return nil, err
	}
	if !plain(root, path.Dir(name)) || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a plain file of at most %d bytes", name, limit)
	}
	return os.ReadFile(file)
}

func writeFile(name string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, content, mode)
}

// move takes a name from one root to the other, in place of what is there. It follows no link, and passes over what is absent.
func move(from, to, name string) error {
	source, target := filepath.Join(from, name), filepath.Join(to, name)
	if !plain(from, path.Dir(name)) || !occupied(source) {
		return nil
	}
	if !plain(to, path.Dir(name)) {
		return fmt.Errorf("a file or a link is in the way of %s", name)
	}
	return errors.Join(workspace.RemoveAll(target), os.MkdirAll(filepath.Dir(target), 0o777), os.Rename(source, target))
}

// copyTree copies files, folders and links. Unlike os.CopyFS, it takes names that are not UTF-8, and passes over sockets and pipes.
func copyTree(from, to string) error {
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		target := to + name[len(from):]
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o777)
		case entry.Type().IsRegular():
			return paths.Copy(name, target)
		case entry.Type() == fs.ModeSymlink:
			link, err := os.Readlink(name)
			return errors.Join(err, os.Symlink(link, target))
		}
		return nil
	})
}

// walk lists all but the folders below root, and git's own files.
func walk(root string) (types map[string]fs.FileMode, err error) {
	types = map[string]fs.FileMode{}
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name == filepath.Join(root, ".git"):
			return filepath.SkipDir
		case !entry.IsDir():
			rel, _ := paths.Below(root, name)
			types[rel] = entry.Type()
		}
		return nil
	})
	return types, err
}

// occupied also holds for a link that dangles.
func occupied(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
