package compiler

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bclaw/lang"
)

// planFiles matches the names that are bclaw's own: other tools use .hcl and .cue too.
const planFiles = "**/{plan,*.bclaw,.bclaw/**/*}.{hcl,cue}"

// Search narrows what Discover finds.
type Search struct {
	// Dir is the folder to look in, if not the current one.
	Dir string
	// Tracked leaves out the files that are not in git's index.
	Tracked bool
	// Exclude holds valid globs, from the current folder.
	Exclude []string
}

// Excludes reports whether a glob matches the path, or a folder that it is in.
func (s Search) Excludes(path string) bool {
	return slices.ContainsFunc(s.Exclude, func(glob string) bool {
		return doublestar.MatchUnvalidated(strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")+"{,/**}", filepath.ToSlash(filepath.Clean(path)))
	})
}

// Discover lists the plan files in and below the current folder that git does not ignore.
func Discover(search Search) ([]string, error) {
	paths, err := candidates(cmp.Or(search.Dir, "."), search.Tracked)
	if err != nil {
		return nil, fmt.Errorf("looking for plan files: %w", err)
	}
	for i, path := range paths {
		if search.Dir != "" {
			paths[i] = filepath.Join(search.Dir, path)
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		if !doublestar.MatchUnvalidated(planFiles, filepath.ToSlash(path)) || search.Excludes(path) {
			return true
		}
		// Git also lists a tracked file that has been deleted.
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func candidates(dir string, tracked bool) ([]string, error) {
	args := []string{"-C", dir, "ls-files", "-z", "--cached"}
	if !tracked {
		args = append(args, "--others", "--exclude-standard")
	}
	out, err := git(append(args, "--", "*.hcl", "*.cue")...)
	if !tracked && errors.Is(err, errNoRepository) {
		// Outside a repository nothing is ignored.
		return doublestar.Glob(os.DirFS(dir), "**/*.{hcl,cue}", doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	}
	return strings.Split(out, "\x00"), err
}

// Top is the real path of the repository's top folder, or of the current one if git knows of none.
func Top() string {
	up, _ := git("rev-parse", "--show-cdup")
	return lang.RealPath(strings.TrimSpace(up))
}

var errNoRepository = errors.New("not a git repository")

func git(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "GIT_LITERAL_PATHSPECS=0", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0")
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case exited && bytes.Contains(exit.Stderr, []byte(errNoRepository.Error())):
		return "", errNoRepository
	case exited:
		return "", errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return string(out), err
}
