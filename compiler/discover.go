package compiler

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// planFiles matches the names that are bclaw's own: other tools use .hcl and .cue too.
const planFiles = "**/{plan,*.bclaw,.bclaw/**/*}.{hcl,cue}"

// Discover lists the plan files in and below the current folder that git does not ignore.
func Discover() ([]string, error) {
	paths, err := candidates()
	if err != nil {
		return nil, fmt.Errorf("looking for plan files: %w", err)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		if !doublestar.MatchUnvalidated(planFiles, filepath.ToSlash(path)) {
			return true
		}
		// Git also lists a tracked file that has been deleted.
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func candidates() ([]string, error) {
	git := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", "*.hcl", "*.cue")
	git.Env = append(os.Environ(), "LC_ALL=C", "GIT_LITERAL_PATHSPECS=0", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0")
	out, err := git.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case exited && bytes.Contains(exit.Stderr, []byte("not a git repository")):
		// Outside a repository nothing is ignored.
		return doublestar.Glob(os.DirFS("."), "**/*.{hcl,cue}", doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	case exited:
		return nil, errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.Split(string(out), "\x00"), err
}
