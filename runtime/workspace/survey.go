package workspace

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
)

// survey brings the table and the suspects up to date. Afterwards each suspect is a tracked path, or
// something untracked that is neither ignored nor a watched folder. Git runs only to judge untracked paths.
func (w *Worktree) survey(ctx context.Context) error {
	defer w.table.age(w.clock)
	changed, err := w.table.refresh()
	w.notice(changed)
	if err != nil {
		return err
	}
	// Each round goes one level deeper, so that an ignored folder is never read.
	for round := slices.Collect(maps.Keys(w.suspects)); len(round) > 0; {
		var enter, ask []string
		for _, path := range round {
			switch w.triage(path) {
			case innocent:
				delete(w.suspects, path)
			case toEnter:
				enter = append(enter, path)
			case toAsk:
				ask = append(ask, path)
			case toKeep:
			}
		}
		ignored, err := w.ignored(ctx, ask)
		if err != nil {
			return err
		}
		for _, path := range ask {
			if ignored[path] {
				w.table.forget(path)
				w.acquitUntracked(path)
			} else if w.table.stamp(path).mode.is(typeFolder) {
				enter = append(enter, path)
			}
		}
		round = nil
		for _, dir := range enter {
			if w.table.folders[dir] == nil && w.table.folders[parent(dir)] != nil {
				found, err := w.table.watch(dir)
				if err != nil {
					return err
				}
				w.notice(found)
				round = append(round, found...)
			}
			w.acquitUntracked(dir)
		}
	}
	for path := range w.suspects {
		if w.table.stamp(path) == (stamp{}) { // it lay in a folder that turned out to be ignored
			w.acquitUntracked(path)
		}
	}
	return nil
}

type verdict int

const (
	innocent verdict = iota
	toKeep           // stays a suspect
	toEnter          // a folder to watch, whatever the ignore rules say
	toAsk            // depends on the ignore rules
)

func (w *Worktree) triage(path string) verdict {
	m := w.table.stamp(path).mode
	e, tracked := w.tracked.find(path)
	switch {
	case tracked && !m.is(typeFolder):
		return toKeep
	case m == 0:
		return innocent
	case e.mode.is(typeGitlink) && w.submodules[path] != nil:
		return innocent
	case e.mode.is(typeGitlink), m.is(typeFolder) && len(w.tracked.under(path)) > 0:
		return toEnter
	case !tracked && w.isSettled(path) && w.submoduleOf(path) == "":
		return innocent
	case base(path) == dotGit, !m.isBlob() && !m.is(typeFolder):
		return toKeep
	}
	return toAsk
}

// acquitUntracked clears a suspect, unless a tracked file belongs there or a submodule is missing.
func (w *Worktree) acquitUntracked(path string) {
	e, tracked := w.tracked.find(path)
	if !tracked || e.mode.is(typeGitlink) && w.table.stamp(path).mode.is(typeFolder) {
		delete(w.suspects, path)
	}
}

// notice makes suspects of changed paths, and of the untracked ones whose ignore rules changed.
func (w *Worktree) notice(changed []string) {
	for _, path := range changed {
		w.suspects[path] = true
		if m := w.table.stamp(path).mode; isRules(path) && m != 0 && !m.isBlob() && !m.is(typeFolder) {
			_ = os.Remove(w.table.abs(path)) // git would wait for ever to read a named pipe
		}
		if base(path) == ignoreFile {
			w.table.walk(parent(path), func(path string) {
				if _, tracked := w.tracked.find(path); !tracked && !w.isSettled(path) {
					w.suspects[path] = true
				}
			})
		}
	}
}

func isRules(path string) bool { return base(path) == ignoreFile || base(path) == attributesFile }

func (w *Worktree) suspectAll(entries listing) {
	for _, e := range entries {
		w.suspects[e.path] = true
	}
}

func (w *Worktree) sortedSuspects() []string { return slices.Sorted(maps.Keys(w.suspects)) }

func (w *Worktree) ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// check-ignore has no literal mode; "./" keeps a leading colon from being read as pathspec magic.
	slices.Sort(paths)
	input := "./" + strings.Join(paths, "\x00./") + "\x00"
	matches, err := w.git.input(input).records(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !exited(err, 1) {
		return nil, err
	}
	ignored := make(map[string]bool, len(matches))
	for _, path := range matches {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, nil
}
