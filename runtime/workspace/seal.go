package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/runtime/tree"
)

// UnsealableError is a state of a worktree that its worker caused and git cannot snapshot, such as a
// nested repository. Reset clears it.
type UnsealableError struct {
	// Path is from the root of the worktree, which is ".".
	Path string
	// Problem completes a sentence that begins with the path.
	Problem string
}

func (e *UnsealableError) Error() string { return fmt.Sprintf("%q %s", e.Path, e.Problem) }

// difference is how the files differ from the tree, as far as can be told without reading them.
type difference struct {
	edits []edit // Added, without ids, and Deleted
	// doubtful has the tree's entries for files that were touched.
	doubtful listing
	// obstacle, if there is one, also shows in edits.
	obstacle *UnsealableError
}

func (w *Worktree) differ(ctx context.Context) (d difference, err error) {
	if err := w.recall(ctx); err != nil {
		return d, err
	}
	err = w.survey(ctx)
	if w.surveyed = err == nil; err != nil {
		return d, err
	}
	edited, err := w.editedSubmodules(ctx)
	if err != nil {
		return d, err
	}
	for _, path := range w.sortedSuspects() {
		old, tracked := w.tracked.find(path)
		switch present, submodule := w.table.stamp(path).mode.isBlob(), w.submoduleOf(path); {
		case submodule != "":
			edited[submodule] = path
		case base(path) == dotGit:
			d.edits = append(d.edits, edit{entry{path: path}, tree.Added})
			d.obstacle = &UnsealableError{parent(path), "is a nested git repository: delete its .git, or add the folder to .gitignore"}
		case tracked && present:
			d.doubtful = append(d.doubtful, old)
		case tracked:
			d.edits = append(d.edits, edit{old, tree.Deleted})
		case present:
			d.edits = append(d.edits, edit{entry{path: path}, tree.Added})
		}
	}
	for submodule, path := range edited {
		d.edits = append(d.edits, edit{entry{path: submodule}, tree.Modified})
		d.obstacle = &UnsealableError{path, fmt.Sprintf("is in the submodule %q, where changes cannot be delivered: leave it as it is", submodule)}
	}
	for dir, f := range w.table.folders {
		if f.fault != nil && dir == "" {
			d.obstacle = &UnsealableError{".", fmt.Sprintf("(the worktree itself) cannot be read: %v", f.fault)}
		} else if f.fault != nil {
			d.obstacle = &UnsealableError{dir, fmt.Sprintf("cannot be read: %v", f.fault)}
		}
	}
	return d, nil
}

// Changes lists, in order, how the files differ from the snapshot that the worktree is at. Ignored and
// settled files do not count. What Seal would refuse is listed as a change, not an error.
func (w *Worktree) Changes(ctx context.Context) ([]tree.Change, error) {
	d, err := w.differ(ctx)
	if err != nil {
		return nil, err
	}
	modified, refused, err := w.hashWhatCan(ctx, d.doubtful, nil, "--info-only")
	if err != nil {
		return nil, err
	}
	d.edits = append(d.edits, modified...)
	for _, bad := range refused {
		d.edits = append(d.edits, edit{entry{path: bad.Path}, tree.Modified})
	}
	return changesOf(sortEdits(d.edits)), nil
}

// Seal commits the files on the snapshot that the worktree is at, and moves it to the result. If nothing
// changed, the result is that same snapshot. If the worker is at fault the error is an *UnsealableError,
// and the snapshot holds all the rest of its work, only for keeping: the worktree stays where it was.
func (w *Worktree) Seal(ctx context.Context, message string) (tree.Snapshot, []tree.Change, error) {
	if err := w.recall(ctx); err != nil {
		return tree.Snapshot{}, nil, err
	}
	w.unsettleEdited()
	d, err := w.differ(ctx)
	if err != nil {
		return tree.Snapshot{}, nil, err
	}
	if d.obstacle != nil && d.obstacle.Path == "." {
		return tree.Snapshot{}, nil, d.obstacle
	}
	began := time.Now()
	var added []string
	var deleted []edit
	for _, e := range d.edits {
		if e.kind == tree.Added && base(e.path) != dotGit {
			added = append(added, e.path)
		} else if e.kind == tree.Deleted {
			deleted = append(deleted, e)
		}
	}
	written, refused, err := w.hashWhatCan(ctx, d.doubtful, added)
	if err != nil {
		return tree.Snapshot{}, nil, err
	}
	if d.obstacle == nil && len(refused) > 0 {
		d.obstacle = refused[0]
	}
	edits := slices.Concat(deleted, written) // deletions first: they make room for a file where a folder was
	sealed := w.at
	if len(edits) > 0 {
		sealed, err = w.repo.commitEdits(ctx, began, w.at.Commit, edits, message)
	}
	if err == nil && d.obstacle != nil {
		return sealed, nil, d.obstacle
	} else if len(edits) == 0 {
		return sealed, nil, nil
	}
	if err == nil {
		err = w.moveTo(sealed, sortEdits(edits))
	}
	if err != nil {
		return tree.Snapshot{}, nil, err
	}
	for _, e := range edits {
		delete(w.suspects, e.path)
		for _, e := range w.affected(e.path) {
			w.handled[e.path] = true
		}
	}
	return sealed, changesOf(edits), nil
}

func sortEdits(edits []edit) []edit {
	slices.SortFunc(edits, func(a, b edit) int { return strings.Compare(a.path, b.path) })
	return edits
}

// hashWhatCan is hash, less the paths that git refuses.
func (w *Worktree) hashWhatCan(ctx context.Context, doubtful listing, added []string, options ...string) (edits []edit, refused []*UnsealableError, err error) {
	for {
		edits, err = w.hash(ctx, doubtful, added, options...)
		bad, ok := errors.AsType[*UnsealableError](err)
		if !ok {
			return edits, refused, err
		}
		// Each costs a run of git, and one is enough to void the turn.
		if refused = append(refused, bad); len(refused) == 100 {
			return nil, refused, nil
		}
		doubtful = slices.DeleteFunc(doubtful, func(e entry) bool { return e.path == bad.Path })
		added = slices.DeleteFunc(added, func(path string) bool { return path == bad.Path })
	}
}

// hash has git read files through the user's filters, returns those that differ from the tree, and
// clears the other suspects. Git needs the old entries to tell which line endings to leave alone.
func (w *Worktree) hash(ctx context.Context, doubtful listing, added []string, options ...string) (edits []edit, err error) {
	paths := slices.Clone(added)
	for _, e := range doubtful {
		paths = append(paths, e.path)
	}
	if len(paths) == 0 {
		return nil, nil
	}
	if err := w.stage(doubtful); err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"update-index", "--add", "--verbose"}, options, []string{"-z", "--stdin"})
	if report, err := w.git.setenv("GIT_FLUSH=1").input(joinRecords(paths)).output(ctx, args...); err != nil {
		return nil, blame(err, paths, report)
	}
	records, err := w.git.records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	hashed := parseListing(records, 1)
	for _, path := range paths {
		w.handled[path] = true
		now, ok := hashed.find(path)
		switch old, tracked := doubtful.find(path); {
		case !ok:
			return nil, &UnsealableError{path, forbidden}
		case !tracked:
			edits = append(edits, edit{now, tree.Added})
		case now != old:
			edits = append(edits, edit{now, tree.Modified})
		default:
			delete(w.suspects, path)
		}
	}
	return edits, nil
}

const forbidden = "is a path that git forbids: rename or delete it"

// blame turns a failure of update-index into an UnsealableError for the first path that git did not
// report as done, unless the repository or the disk is at fault.
func blame(err error, paths []string, report string) error {
	if !exited(err, 128) || said(err, "No space left", "quota exceeded", "Input/output error", "Read-only file system",
		"insufficient permission", "unable to create temporary file", "fsync", "Out of memory", "Too many open files") {
		return err
	}
	for _, path := range paths {
		var done bool
		if report, done = strings.CutPrefix(report, "add '"+path+"'\n"); done {
			continue
		}
		if said(err, "Ignoring path "+path) {
			return &UnsealableError{path, forbidden}
		}
		if said(err, base(path), "File name too long") {
			return &UnsealableError{path, fmt.Sprintf("cannot be added: %v", err)}
		}
		break
	}
	return err
}

// commitEdits is like commit, for the tree that edits make of parent's. fast-import reads and writes
// only the trees on the way to each path. Its branch is reset before the end, so no ref is written.
func (r *Repo) commitEdits(ctx context.Context, began time.Time, parent tree.Commit, edits []edit, message string) (tree.Snapshot, error) {
	const branch = "refs/bclaw/unwritten"
	var script strings.Builder
	message = commitMessage(message)
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%sfrom %s\n",
		branch, authorName, authorEmail, began.Unix(), len(message), message, parent)
	for _, e := range edits {
		if e.kind == tree.Deleted {
			fmt.Fprintf(&script, "D %s\n", quote(e.path))
		} else {
			fmt.Fprintf(&script, "M %o %s %s\n", e.mode, e.id, quote(e.path))
		}
	}
	fmt.Fprintf(&script, "\nget-mark :1\nls :1 \"\"\nreset %s\n\ndone\n", branch)
	out, err := r.git.config("core.ignoreCase=false").input(script.String()).output(ctx, "fast-import", "--quiet", "--done")
	if err != nil {
		return tree.Snapshot{}, err
	}
	var s tree.Snapshot
	if _, err := fmt.Sscanf(out, "%s\n040000 tree %s", &s.Commit, &s.Tree); err != nil {
		return s, fmt.Errorf("git fast-import answered %q: %w", out, err)
	}
	return s, r.syncObjects(began)
}
