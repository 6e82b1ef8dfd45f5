package eval

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// What an observation's folder holds.
const (
	sourceDir = "source"
	notesDir  = "notes"
	outputDir = "output"
	homeDir   = "home"
	tmpDir    = "tmp"
)

// A folder is where one observation takes place.
type folder struct {
	task *task
	// kept is out of the programs' reach. It holds the verifier's files and home while the adapter runs.
	dir, kept string
	shared    []string
	before    *watch
	// taken are the task's scripts that the adapter must not write. Those that exist are in kept.
	taken []string
}

func (f *folder) source() string { return filepath.Join(f.dir, sourceDir) }

func (f *folder) workspace() string { return filepath.Join(f.source(), f.task.Workspace.Path) }

func (f *folder) make(t template) error {
	err := errors.Join(os.Mkdir(f.dir, 0o700), os.Mkdir(f.kept, 0o700), copyTree(t.open, f.source()))
	for _, name := range []string{notesDir, outputDir, homeDir, tmpDir} {
		err = errors.Join(err, os.Mkdir(filepath.Join(f.dir, name), 0o700))
	}
	for _, name := range slices.Concat(f.shared, f.task.scripts, f.task.setUp) {
		from, to := filepath.Join(t.withheld, name), filepath.Join(f.source(), name)
		if filepath.IsLocal(name) && occupied(from) && !occupied(to) {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o777), copyTree(from, to))
		}
	}
	return err
}

func (f *folder) remove() error {
	return errors.Join(workspace.RemoveAll(f.dir), workspace.RemoveAll(f.kept))
}

// overlay writes an arm's files, each as a file of its own with the mode that it had.
func (f *folder) overlay(files Files) error {
	for name, content := range files {
		file, mode := filepath.Join(f.source(), name), os.FileMode(0o666)
		if !plain(f.source(), path.Dir(name)) {
			return fmt.Errorf("a file or a link is in the way of %s", name)
		}
		if info, err := os.Lstat(file); err == nil {
			if mode = info.Mode(); !mode.IsRegular() {
				return fmt.Errorf("%s is not a plain file", name)
			}
			_ = os.Remove(file) // if this fails, so does the write or the digest
		}
		if err := writeFile(file, content, mode); err != nil {
			return err
		}
	}
	return nil
}

// digest is of what the source holds at the paths of some files. It leaves out those that are gone or have grown.
func (f *folder) digest(files Files) plan.Digest {
	found := Files{}
	for name, want := range files {
		if content, err := readPlain(f.source(), name, int64(len(want))); err == nil {
			found[name] = content
		}
	}
	return found.Digest()
}

// withhold takes away what the verifier needs, once prepare has run.
func (f *folder) withhold(withheld map[string]bool) (err error) {
	if f.before, err = f.task.watch(f.source(), nil); err != nil {
		return err
	}
	aside := filepath.Join(f.kept, sourceDir)
	for _, name := range f.task.scripts {
		info, absent := os.Lstat(filepath.Join(f.source(), name))
		// An absent script is the adapter's to write only if verify does more than run it.
		decides := slices.ContainsFunc(f.task.Verify.Args, func(arg string) bool { return path.Join(f.task.Workspace.Path, arg) == name })
		decides = decides && !slices.Contains(f.task.unwritten, name)
		if (absent == nil && !info.IsDir() || absent != nil && decides) && plain(f.source(), path.Dir(name)) {
			f.taken = append(f.taken, name)
		}
	}
	// Prepare may have used another task's verifier.
	others := slices.DeleteFunc(slices.Clone(f.task.setUp), func(name string) bool { return !withheld[name] })
	for _, name := range slices.Concat(f.shared, f.taken, others) {
		err = errors.Join(err, move(f.source(), aside, name))
	}
	return errors.Join(err, copyTree(filepath.Join(f.dir, homeDir), filepath.Join(f.kept, homeDir)))
}

// sound reports whether the task's folder is still a real one inside ours.
func (f *folder) sound() bool {
	return plain(f.dir, path.Join(sourceDir, f.task.Workspace.Path)) && occupied(f.workspace())
}

// restore readies the folder for the verifier, and returns what the adapter changed of the files that it depends on.
// Tools take settings and code from HOME and from the folders above theirs, so nothing of the adapter's stays there.
func (f *folder) restore() (changed []tree.Change, err error) {
	for _, name := range slices.Concat(f.taken, f.shared) {
		if !plain(f.source(), path.Dir(name)) || slices.Contains(f.taken, name) && occupied(filepath.Join(f.source(), name)) {
			return []tree.Change{{Path: name, Kind: tree.Modified}}, nil
		}
		err = errors.Join(err, move(filepath.Join(f.kept, sourceDir), f.source(), name))
	}
	entries, listErr := os.ReadDir(f.dir)
	for _, entry := range entries {
		if !slices.Contains([]string{sourceDir, notesDir, outputDir, tmpDir}, entry.Name()) {
			err = errors.Join(err, workspace.RemoveAll(filepath.Join(f.dir, entry.Name())))
		}
	}
	if err := errors.Join(err, listErr, move(f.kept, f.dir, homeDir)); err != nil {
		return nil, err
	}
	after, err := f.task.watch(f.source(), f.before)
	if err != nil {
		return nil, err
	}
	return f.task.violations(f.before, after), nil
}
