package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"bclaw/runtime/tree"
)

// Changes lists the paths that differ between two trees, in order. A rename is a deletion and an addition.
func (r *Repo) Changes(ctx context.Context, from, to tree.ID) ([]tree.Change, error) {
	edits, err := r.edits(ctx, from, to)
	return changesOf(edits), err
}

func (r *Repo) edits(ctx context.Context, from, to tree.ID) ([]edit, error) {
	if from == to {
		return nil, nil
	}
	records, err := r.git.records(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", string(from), string(to), "--")
	if err != nil {
		return nil, err
	}
	var edits []edit
	for ; len(records) >= 2; records = records[2:] {
		f := strings.Fields(records[0]) // :OLDMODE MODE OLDID ID STATUS
		e := edit{entry{path: records[1], mode: parseMode(f[1]), id: f[3]}, tree.Modified}
		switch f[4] {
		case "A":
			e.kind = tree.Added
		case "D":
			e.kind = tree.Deleted
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// Diff writes the patch between two commits.
func (r *Repo) Diff(ctx context.Context, from, to tree.Commit, w io.Writer) error {
	return r.diff(ctx, from, to, w, "--patch")
}

// DiffStat returns a line for each changed file, and the totals.
func (r *Repo) DiffStat(ctx context.Context, from, to tree.Commit) (string, error) {
	var out strings.Builder
	err := r.diff(ctx, from, to, &out, "--stat=120")
	return out.String(), err
}

// diff uses plumbing, which reads none of the settings for colour, prefixes, context or order.
// A large file counts as binary: git takes twenty times its size to compare it line by line.
func (r *Repo) diff(ctx context.Context, from, to tree.Commit, w io.Writer, format string) error {
	return r.git.config("diff.suppressBlankEmpty=false", "core.bigFileThreshold=2m").stream(ctx, w, "diff-tree", "-r", format, "--find-renames",
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none", string(from), string(to), "--")
}

// ReadFile returns a file of a tree as git stores it. The error is fs.ErrNotExist if the path names no file.
func (r *Repo) ReadFile(ctx context.Context, t tree.ID, name string) ([]byte, error) {
	missing := &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	if !filepath.IsLocal(name) {
		return nil, missing
	}
	name = path.Clean(name)
	found, err := r.list(ctx, string(t), "--", ":(literal)"+name)
	if err != nil {
		return nil, err
	}
	e, ok := found.find(name)
	if !ok || !e.mode.isBlob() {
		return nil, missing
	}
	var out bytes.Buffer
	err = r.git.stream(ctx, &out, "cat-file", "blob", e.id)
	return out.Bytes(), err
}

// Stat returns the mode of a file or a folder in a tree. The error is fs.ErrNotExist if there is none.
func (r *Repo) Stat(ctx context.Context, t tree.ID, name string) (fs.FileMode, error) {
	found, err := r.list(ctx, string(t), "--", ":(literal)"+path.Clean(name))
	switch {
	case err != nil:
		return 0, err
	case len(found) == 0:
		return 0, fs.ErrNotExist
	case found[0].mode.is(typeFile):
		return fs.FileMode(found[0].mode) & fs.ModePerm, nil
	}
	return fs.ModeIrregular | fs.ModePerm, nil
}

// Links returns the set of a tree's paths that are symbolic links.
func (r *Repo) Links(ctx context.Context, t tree.ID) (map[string]bool, error) {
	entries, err := r.list(ctx, "-r", string(t))
	links := map[string]bool{}
	for _, e := range entries {
		if e.mode.is(typeSymlink) {
			links[strings.Clone(e.path)] = true
		}
	}
	return links, err
}

func (r *Repo) list(ctx context.Context, args ...string) (listing, error) {
	records, err := r.git.records(ctx, append([]string{"ls-tree", "-z"}, args...)...)
	return parseListing(records, 2), err
}

func (r *Repo) mergeBase(ctx context.Context, a, b tree.Commit) (tree.Commit, error) {
	if a == b {
		return a, nil
	}
	base, err := r.git.line(ctx, "merge-base", string(a), string(b))
	return tree.Commit(base), err
}

// Merge joins two snapshots that share history; if one contains the other, that one is the result.
// If they conflict, it returns the paths and no snapshot.
func (r *Repo) Merge(ctx context.Context, ours, theirs tree.Snapshot, message string) (merged tree.Snapshot, conflicts []string, err error) {
	began := time.Now()
	switch base, err := r.mergeBase(ctx, ours.Commit, theirs.Commit); {
	case err != nil:
		return merged, nil, err
	case base == theirs.Commit:
		return ours, nil, nil
	case base == ours.Commit:
		return theirs, nil, nil
	}
	// A guess that a folder was renamed would move a lane's new file to a path that nobody wrote.
	records, err := r.git.config("merge.directoryRenames=false").records(ctx,
		"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(ours.Commit), string(theirs.Commit))
	if exited(err, 1) && len(records) > 1 {
		return merged, records[1:], nil
	}
	if err != nil {
		return merged, nil, fmt.Errorf("cannot merge %s into %s: %w", theirs.Commit, ours.Commit, err)
	}
	merged, err = r.commit(ctx, began, tree.ID(records[0]), message, ours.Commit, theirs.Commit)
	return merged, nil, err
}
