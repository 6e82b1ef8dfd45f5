// Package workspace is all of bclaw's use of git: starting points, branches, merges and worktrees.
//
// It adds objects and refs to the user's repository, and changes nothing else there. Every snapshot
// that it makes is on disk before it is returned.
package workspace

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bclaw/runtime/tree"
)

// Repo is the user's repository. It is safe for concurrent use.
type Repo struct {
	// Top is the root of the user's checkout, and CommonDir the git folder that all its worktrees share.
	// Both are absolute.
	Top, CommonDir string

	gitDir       string
	objectFormat string
	git          git

	settings lazy[[]setting]
	template lazy[map[string]string]
	checkout lazy[string]
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	g, err := findGit(ctx, dir)
	if err != nil {
		return nil, err
	}
	dir = g.dir
	out, err := g.line(ctx, "rev-parse", "--is-bare-repository", "--show-object-format",
		"--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	facts := strings.Split(out, "\n")
	switch {
	case facts[0] == "true":
		return nil, fmt.Errorf("%s is a bare repository: run bclaw in a clone or a worktree of it", dir)
	case said(err, "not a git repository"):
		return nil, fmt.Errorf("%s is not in a git repository: change to one, or run `git init` and commit", dir)
	case said(err, "must be run in a work tree"):
		return nil, fmt.Errorf("%s is inside a git folder: run bclaw in the checkout", dir)
	case err != nil:
		return nil, err
	case len(facts) != 5:
		return nil, fmt.Errorf("the path of the repository at %q holds a line break: rename the folder", dir)
	}
	r := &Repo{objectFormat: facts[1], CommonDir: filepath.Clean(facts[2]), gitDir: facts[3], Top: filepath.Clean(facts[4])}
	g.dir = r.Top
	r.git = g
	return r, nil
}

// Init makes a repository of a folder, with all its files in a first commit.
func Init(ctx context.Context, dir, message string) error {
	g, err := findGit(ctx, dir)
	for _, args := range [][]string{
		{"init", "--initial-branch=main", "--template="},
		{"add", "--all", "--force"},
		{"commit", "--no-gpg-sign", "--message", message},
	} {
		if err == nil {
			err = g.run(ctx, args...)
		}
	}
	return err
}

func findGit(ctx context.Context, dir string) (g git, err error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return g, errors.New("git is not on PATH: install git 2.38 or later")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return g, err
	}
	if _, err := os.Stat(dir); err != nil {
		return g, err
	}
	g = newGit(program, dir)
	version, err := g.line(ctx, "version")
	if err != nil {
		return g, err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || major*1000+minor < 2038 {
		return g, fmt.Errorf("%s is %q: install git 2.38 or later", program, version)
	}
	return g, nil
}

func (r *Repo) newHash() hash.Hash {
	if r.objectFormat == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

// lazy holds a value from the first time that it was made without an error.
type lazy[T any] struct {
	mu    sync.Mutex
	made  bool
	value T
}

func (l *lazy[T]) get(create func() (T, error)) (_ T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.made {
		l.value, err = create()
		l.made = err == nil
	}
	return l.value, err
}

type setting struct{ key, value string }

// converts reports whether the setting decides how files and objects map to each other.
func (s setting) converts() bool {
	return strings.HasPrefix(s.key, "filter.") ||
		slices.Contains([]string{"core.autocrlf", "core.eol", "core.ignorecase", "core.precomposeunicode", "core.attributesfile"}, s.key)
}

// config lists the user's settings, weakest first.
func (r *Repo) config(ctx context.Context) ([]setting, error) {
	return r.settings.get(func() ([]setting, error) {
		plain := r.git
		plain.options = nil
		records, err := plain.records(ctx, "config", "--list", "-z")
		settings := make([]setting, len(records))
		for i, record := range records {
			key, value, hasValue := strings.Cut(record, "\n")
			if !hasValue {
				value = "true"
			}
			settings[i] = setting{key, value}
		}
		return settings, err
	})
}

func lookup(settings []setting, key string) (value string) {
	for _, s := range settings {
		if s.key == key {
			value = s.value
		}
	}
	return value
}

// commit makes a commit of t, and makes it durable along with the objects written since began.
func (r *Repo) commit(ctx context.Context, began time.Time, t tree.ID, message string, parents ...tree.Commit) (tree.Snapshot, error) {
	args := []string{"commit-tree", "--no-gpg-sign", string(t)}
	for _, p := range parents {
		args = append(args, "-p", string(p))
	}
	id, err := r.git.input(commitMessage(message)).line(ctx, args...)
	if err != nil {
		return tree.Snapshot{}, err
	}
	return tree.Snapshot{Commit: tree.Commit(id), Tree: t}, r.syncObjects(began)
}

// commitMessage makes any text a message that git fsck accepts.
func commitMessage(text string) string {
	return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")) + "\n"
}

// syncObjects flushes the object folders that changed since began. Git flushes an object's
// bytes, but not the folder entry that names it.
func (r *Repo) syncObjects(began time.Time) error {
	objects := filepath.Join(r.CommonDir, "objects")
	entries, err := os.ReadDir(objects)
	if err != nil {
		return err
	}
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && info.IsDir() && changedSince(info.ModTime(), began) {
			err = syncFolder(filepath.Join(objects, e.Name()))
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) { // the user's gc removes empty folders
			return err
		}
	}
	return syncFolder(objects)
}

// changedSince allows for file times that lag the clock by a tick, or are kept in whole seconds.
func changedSince(modified, began time.Time) bool {
	lag := longestTick
	if modified.Nanosecond() == 0 {
		lag = 2 * time.Second
	}
	return !modified.Before(began.Add(-lag))
}
