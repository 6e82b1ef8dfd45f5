package patch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"bclaw/compiler/plan"
)

// image is what a name holds. The zero one is no file, and one with only permissions is no plain file.
type image struct {
	digest plan.Digest
	perm   fs.FileMode
}

// conflict says that the checkout is not as a step needs it. Any other error is the machine's.
type conflict string

func (c conflict) Error() string { return string(c) }

func isConflict(err error) bool { return errors.As(err, new(conflict)) }

// place is one file of the checkout, held by its open folder, so that no link can redirect a later step.
type place struct {
	folder *os.Root
	path   string
	// staged holds the next content until it is whole, and aside the last one until it is known to be expected.
	name, staged, aside string
	step                func(op string) error
}

// openPlace walks down from the top. A Root would follow links that stay inside it, so each part is checked.
func openPlace(top, file string, step func(string) error) (*place, error) {
	if err := checkPath(file); err != nil {
		return nil, conflict(err.Error())
	}
	folder, err := os.OpenRoot(top)
	parts := strings.Split(file, "/")
	for i := 0; err == nil && i < len(parts)-1; i++ {
		folder, err = descend(folder, parts[i], path.Join(parts[:i+1]...))
	}
	if err != nil {
		return nil, err
	}
	return &place{folder: folder, path: file, name: path.Base(file), step: step}, nil
}

func descend(parent *os.Root, name, shown string) (*os.Root, error) {
	defer func() { _ = parent.Close() }()
	notFolder := conflict(shown + " is missing, or is a symbolic link or a file where a folder should be")
	seen, err := parent.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !seen.IsDir() {
		return nil, notFolder
	} else if err != nil {
		return nil, err
	}
	child, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(notFolder, err, child.Close())
	}
	return child, nil
}

// do runs operations in turn, up to the first that fails.
func (p *place) do(op string, operations ...func() error) error {
	for _, operation := range operations {
		if err := p.step(op); err != nil {
			return err
		}
		if err := operation(); err != nil {
			return fmt.Errorf("%s: %w", p.path, err)
		}
	}
	return nil
}

func (p *place) read(name string) (found image, data []byte, err error) {
	err = p.do("read", func() error {
		seen, err := p.folder.Lstat(name)
		if err != nil {
			return err
		}
		if found.perm = seen.Mode(); !seen.Mode().IsRegular() {
			return nil
		}
		file, err := p.folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if opened, err := file.Stat(); err != nil || !os.SameFile(seen, opened) {
			return err
		}
		data, err = io.ReadAll(file)
		found.digest = plan.Sum(data)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return image{}, nil, nil
	}
	return found, data, err
}

func (p *place) stage(data []byte, perm fs.FileMode) error {
	var file *os.File
	defer func() { _ = file.Close() }()
	return p.do("stage",
		func() (err error) {
			file, err = p.folder.OpenFile(p.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			return err
		},
		func() error { _, err := file.Write(data); return err },
		func() error { return file.Chmod(perm) },
		func() error { return file.Sync() },
	)
}

func (p *place) remove(name string) error {
	return p.do("remove", func() error {
		if err := p.folder.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// install gives a file the real name, unless that is taken: unlike a rename, a link overwrites nothing.
func (p *place) install(name string) error {
	return p.do("link", func() error { return p.folder.Link(name, p.name) })
}

func (p *place) sync() error {
	return p.do("sync", func() error {
		dir, err := p.folder.Open(".")
		if err != nil {
			return err
		}
		return errors.Join(dir.Sync(), dir.Close())
	})
}

// swap puts the staged file, or none, in place of one that must be from. The
// old file is moved aside before it is compared, so an edit that lands after
// any earlier check is still seen. Whatever the result, tidy must follow.
func (p *place) swap(from, to image) error {
	changed := conflict(p.path + " changed while it was being replaced")
	if from != (image{}) {
		err := p.do("rename", func() error { return p.folder.Rename(p.name, p.aside) })
		if errors.Is(err, fs.ErrNotExist) {
			return changed
		} else if err != nil {
			return err
		}
		if found, _, err := p.read(p.aside); err != nil {
			return err
		} else if found != from {
			return changed
		}
	}
	if to == (image{}) {
		return p.remove(p.aside)
	}
	err := p.install(p.staged)
	if errors.Is(err, fs.ErrExist) {
		return changed
	}
	return err
}

// tidy durably ends a swap that got to any point. What is aside goes back if
// the name is free, and is removed only if a copy of it is known to exist.
func (p *place) tidy(before, after image) error {
	aside, _, err := p.read(p.aside)
	if err != nil {
		return err
	}
	if aside != (image{}) {
		if err := p.install(p.aside); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		current, _, err := p.read(p.name)
		if err == nil {
			err = p.sync()
		}
		if err != nil {
			return err
		}
		if aside != before && aside != after && aside != current {
			kept := conflict(fmt.Sprintf("%s was edited twice while it was being replaced: merge the earlier edit, which is beside it as %s", p.path, p.aside))
			return errors.Join(kept, p.remove(p.staged))
		}
		if err := p.remove(p.aside); err != nil {
			return err
		}
	}
	if err := p.remove(p.staged); err != nil {
		return err
	}
	return p.sync()
}
