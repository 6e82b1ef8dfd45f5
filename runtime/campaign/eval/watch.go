package eval

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/protect"
	"bclaw/runtime/tree"
)

// A verifier depends on more than its scripts: on a Makefile, say, which the adapter needs too.
// Those files stay in the source, and are held to the same rules as a loop's commands.

func (t *task) guard() protect.Guard {
	return protect.Guard{Command: plan.Command{Program: plan.Program{Argv: commandLine(t.Verify)}}, Dir: t.Workspace.Path}
}

// watches returns those of some paths at which a change could matter to the verifier.
func (t *task) watches(names []string) []string { return t.watchesWith(t.guard(), names) }

func (t *task) watchesWith(g protect.Guard, names []string) (watched []string) {
	var changes []tree.Change
	for _, name := range names {
		if !covered(name, t.editable) {
			changes = append(changes, tree.Change{Path: name, Kind: tree.Modified}, tree.Change{Path: name, Kind: tree.Added})
		}
	}
	if g.Before == nil {
		g.Before = func(string) ([]byte, error) { return nil, nil }
	}
	// Whatever was there before differs from this.
	g.After = func(string) ([]byte, error) { return []byte{0}, nil }
	violations, _ := g.Violations(changes) // neither reader fails
	for _, v := range violations {
		watched = append(watched, v.Path)
	}
	return slices.Compact(watched)
}

// A watch holds the files that a verifier depends on, as they were at one time.
type watch struct {
	links   map[string]bool
	content map[string][]byte
}

// maxWatched bounds what an adapter can make us read.
const maxWatched = 64 << 20

func (w *watch) read(name string) ([]byte, error) { return w.content[name], nil }

// watch reads a source. Links are followed as they were in before, if that is given.
func (t *task) watch(source string, before *watch) (*watch, error) {
	types, err := walk(source)
	if err != nil {
		return nil, err
	}
	w := &watch{map[string]bool{}, map[string][]byte{}}
	targets := map[string][]byte{}
	for name, kind := range types {
		if kind == fs.ModeSymlink {
			target, _ := os.Readlink(filepath.Join(source, name))
			w.links[name], targets[name] = true, []byte(target)
		}
	}
	g := t.guard()
	g.Links, g.Before = w.links, func(name string) ([]byte, error) { return targets[name], nil }
	if before != nil {
		g.Links, g.Before = before.links, before.read
	}
	for _, name := range t.watchesWith(g, slices.Collect(maps.Keys(types))) {
		if w.links[name] {
			w.content[name] = targets[name]
		} else if w.content[name], err = readPlain(source, name, maxWatched); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// violations lists what changed that the verifier depends on.
func (t *task) violations(before, after *watch) []tree.Change {
	var changes []tree.Change
	for name, old := range before.content {
		if now, there := after.content[name]; !there {
			changes = append(changes, tree.Change{Path: name, Kind: tree.Deleted})
		} else if !bytes.Equal(old, now) || before.links[name] != after.links[name] {
			changes = append(changes, tree.Change{Path: name, Kind: tree.Modified})
		}
	}
	for name := range after.content {
		if _, there := before.content[name]; !there {
			changes = append(changes, tree.Change{Path: name, Kind: tree.Added})
		}
	}
	g := t.guard()
	g.Links, g.Before, g.After = before.links, before.read, after.read
	violations, _ := g.Violations(changes) // neither reader fails
	return violations
}
