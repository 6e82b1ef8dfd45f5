// Package scaffold writes a first plan for a project, from what its files say of how it is tested.
// It reads those files and runs none of the project's tools.
package scaffold

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Repository is what there is to go by.
type Repository struct {
	// FS is the checkout, and Files are the paths in it that a loop would see.
	FS    fs.FS
	Files []string
	// Installed reports whether a program is on PATH.
	Installed func(program string) bool
}

// Project is how a folder's tests are run.
type Project struct {
	// Kind reads "Node, with pnpm and vitest". It is empty if nothing was recognised.
	Kind string
	// Tests has no Argv if no way to run them was found.
	Tests     plan.Command
	Workspace plan.Workspace
	// Remark is what its owner should know about the guards.
	Remark string
	// Others were found nearby, and have tests that Tests may not run.
	Others []*Project

	hasTests bool
}

// reportFile is where a runner is told to write its report.
const reportFile = "bclaw-report.xml"

// detectors are in order of preference. A language's own runner gives a report, which make cannot.
var detectors = []func(folder) *Project{detectGo, detectRust, detectNode, detectPython, detectMake}

// maxDescent is how many folders down a project is looked for.
const maxDescent = 2

// Detect describes the project that a person in dir most likely means: the one there, or else
// the nearest above, or else the nearest below. dir is from the repository's top.
func (r Repository) Detect(dir string) Project {
	r.Files = slices.Sorted(slices.Values(r.Files))
	start := folder{r, dir}
	var found []*Project
	for _, f := range slices.Concat(start.upwards(), start.downwards()) {
		for _, detect := range detectors {
			if p := detect(f); p != nil {
				p.Workspace.Dir = f.dir
				found = append(found, p)
			}
		}
	}
	runnable := slices.DeleteFunc(slices.Clone(found), func(p *Project) bool { return p.Tests.Argv == nil })
	if len(runnable) == 0 {
		p := append(found, &Project{Workspace: plan.Workspace{Dir: dir}})[0]
		folder{r, p.Workspace.Dir}.protect(p, usualTests...)
		return *p
	}
	// A folder may have one manifest for its code, and another only for a linter or the docs.
	chosen := runnable[max(0, slices.IndexFunc(runnable, func(p *Project) bool {
		return p.hasTests && p.Workspace.Dir == runnable[0].Workspace.Dir
	}))]
	for _, p := range runnable {
		// A Makefile beside a manifest is most often another way to run the same tests.
		wraps := p.Kind == kindMake && slices.ContainsFunc(runnable, func(q *Project) bool { return q != p && q.Workspace.Dir == p.Workspace.Dir })
		above := slices.ContainsFunc(start.upwards()[1:], func(f folder) bool { return f.dir == p.Workspace.Dir })
		if p != chosen && p.hasTests && !wraps && (!above || p.Workspace.Dir == chosen.Workspace.Dir) {
			chosen.Others = append(chosen.Others, p)
		}
	}
	return *chosen
}

// folder is a place where a project may be.
type folder struct {
	Repository
	dir string
}

// upwards returns the folder and those above it.
func (f folder) upwards() []folder {
	if f.dir == "." {
		return []folder{f}
	}
	return append([]folder{f}, folder{f.Repository, path.Dir(f.dir)}.upwards()...)
}

// downwards returns the folders below, nearest first, less those that hold the code of others or only samples.
func (f folder) downwards() (folders []folder) {
	depths := map[string]int{}
	for _, file := range f.below() {
		parts := strings.Split(path.Dir(file), "/")
		foreign := slices.ContainsFunc(parts, func(part string) bool {
			return part[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "third_party", "testdata", "examples"}, part)
		})
		if len(parts) <= maxDescent && !foreign {
			depths[path.Join(f.dir, path.Dir(file))] = len(parts)
		}
	}
	for _, dir := range slices.SortedFunc(maps.Keys(depths), func(a, b string) int { return cmp.Or(depths[a]-depths[b], cmp.Compare(a, b)) }) {
		folders = append(folders, folder{f.Repository, dir})
	}
	return folders
}

// below lists the files in and below the folder, by their paths from it.
func (f folder) below() (names []string) {
	if f.dir == "." {
		return f.Files
	}
	first, _ := slices.BinarySearch(f.Files, f.dir+"/")
	for _, file := range f.Files[first:] {
		name, inside := strings.CutPrefix(file, f.dir+"/")
		if !inside {
			break
		}
		names = append(names, name)
	}
	return names
}

// first returns the first of the names that the folder has, or "".
func (f folder) first(names ...string) string {
	for _, name := range names {
		if _, found := slices.BinarySearch(f.Files, path.Join(f.dir, name)); found {
			return name
		}
	}
	return ""
}

func (f folder) has(names ...string) bool { return f.first(names...) != "" }

// matching lists the files that match a glob, by their paths from the folder.
func (f folder) matching(glob string) []string {
	return slices.DeleteFunc(slices.Clone(f.below()), func(name string) bool { return !doublestar.MatchUnvalidated(glob, name) })
}

// read returns a file without its byte order mark and carriage returns. One that cannot be read tells nothing.
func (f folder) read(name string) string {
	if !f.has(name) {
		return ""
	}
	data, _ := fs.ReadFile(f.FS, path.Join(f.dir, name))
	return lang.NewSource(name, data).Text
}

var globEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// glob turns a glob from the folder into one from the repository's top.
func (f folder) glob(glob string) string { return path.Join(globEscapes.Replace(f.dir), glob) }

// protect keeps the globs that match a file which no earlier one does. With none, it keeps the first, for tests to come.
func (f folder) protect(p *Project, globs ...string) {
	left := slices.Clone(f.below())
	p.Tests.Protect = nil
	for _, glob := range globs {
		before := len(left)
		if left = slices.DeleteFunc(left, func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }); len(left) < before {
			p.Tests.Protect = append(p.Tests.Protect, f.glob(glob))
		}
	}
	if p.hasTests = p.Tests.Protect != nil; !p.hasTests {
		p.Tests.Protect = []string{f.glob(globs[0])}
	}
}
