// Package protect finds the changes that make a command's result worthless:
// those to its tests, to what runs them, and to the plan that asks for them.
package protect

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/compiler/plan"
	"bclaw/runtime/tree"
)

// Guard holds what one command depends on.
type Guard struct {
	Command plan.Command
	// Dir is where the command starts, and Sources are the plan's files. Both are from the repository's top.
	Dir     string
	Sources []string
	// Before and After read a file of the baseline and of the tree in question.
	Before, After func(name string) ([]byte, error)
	// Links holds the baseline's symbolic links, whose targets Before reads.
	Links map[string]bool
}

// Violations returns those of the changes since the baseline that touch something protected.
func (g Guard) Violations(changes []tree.Change) ([]tree.Change, error) {
	var needs dependencies
	needs.addCommand(g.Command.Argv, g.Dir)
	sources := slices.Clone(g.Sources)
	// What a link leads to is what runs. Globs are not followed: tests often link to the code under test.
	for _, names := range []*[]string{&sources, &needs.programs, &needs.runnerFiles} {
		for _, name := range *names {
			targets, err := g.follow(name)
			if err != nil {
				return nil, err
			}
			*names = append(*names, targets...)
		}
	}
	var violations []tree.Change
	for _, change := range changes {
		added, touches := change.Kind == tree.Added, false
		switch {
		case slices.Contains(sources, change.Path), needs.isRunnerFile(change.Path):
			touches = true
		case needs.leadsToProgram(change.Path) && !added, added && slices.Contains(needs.goals, change.Path):
			touches = true
		case Matches(g.Command.Protect, change.Path):
			// With a report, a new test cannot hide an old one: that would be seen to vanish.
			touches = !added || g.Command.Report == ""
		}
		if !touches && needs.isManifest(change) {
			var err error
			if touches, err = g.scriptsDiffer(change.Path); err != nil {
				return nil, err
			}
		}
		if touches {
			violations = append(violations, change)
		}
	}
	return violations, nil
}

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// follow returns what a path becomes at each of the baseline's links on its way, within the tree.
func (g Guard) follow(name string) (targets []string, err error) {
	for end := 1; end <= len(name) && len(targets) < maxLinks; end++ {
		if end < len(name) && name[end] != '/' || !g.Links[name[:end]] {
			continue
		}
		target, err := g.Before(name[:end])
		if err != nil || path.IsAbs(string(target)) {
			return targets, err
		}
		name, end = path.Join(path.Dir(name[:end]), string(target), name[end:]), 0
		targets = append(targets, name)
	}
	return targets, nil
}

// Programs returns the files of the tree that a command line runs.
func Programs(argv []string, dir string) []string {
	var needs dependencies
	needs.addCommand(argv, dir)
	return needs.programs
}

// Matches reports whether a path matches one of the globs. One that ends in a
// plain name also stands for all that is in a folder of that name.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		plainEnd := !strings.ContainsAny(path.Base(glob), "*?[]{}")
		return doublestar.MatchUnvalidated(glob, name) || strings.HasPrefix(name, glob+"/") ||
			plainEnd && doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// scriptsDiffer compares the scripts of a package.json, and nothing else in it.
func (g Guard) scriptsDiffer(name string) (bool, error) {
	var scripts [2][]byte
	for i, read := range []func(string) ([]byte, error){g.Before, g.After} {
		data, err := read(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		var manifest struct {
			Scripts map[string]jsontext.Value `json:"scripts"`
		}
		// What we cannot read as the package manager would is compared byte for byte.
		if scripts[i] = data; json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &manifest) == nil {
			scripts[i] = plan.Canonical(manifest)
		}
	}
	return !bytes.Equal(scripts[0], scripts[1]), nil
}
