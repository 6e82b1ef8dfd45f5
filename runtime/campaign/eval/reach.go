package eval

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/paths"
	"bclaw/runtime/protect"
	"bclaw/runtime/workspace"
)

// reach says what an observation's programs may get at.
type reach struct {
	// On the disk: secret paths are for no program to read, and verifiers not for the adapter.
	secret, verifiers, protected, writable []string
	// In the source: hidden paths are for no program, and withheld ones not for the adapter.
	hidden   []string
	withheld map[string]bool
	// shared are the withheld paths that every task's verifier gets.
	shared, editable []string
	// subjects are the editable paths that were inferred, and scratch the writable ones.
	subjects, scratch []string
}

// omits reports whether an adapter's source lacks a path.
func (r *reach) omits(name string) bool {
	return r.withheld[name] || covered(name, r.hidden) || covered(name, r.shared)
}

func (p *Plan) fence(ctx context.Context) (err error) {
	e, r, s := &p.exp, &p.reach, p.source
	r.withheld = map[string]bool{}
	if r.shared, err = s.declared(e.VerifierFiles); err != nil {
		return err
	}
	for name := range s.types {
		if name != "." && protect.Matches(e.VerifierGlobs, name) && !protect.Matches(e.VerifierGlobs, path.Dir(name)) {
			r.shared = append(r.shared, name)
		}
	}
	if r.editable, err = s.declared(e.Editable); err != nil {
		return err
	}
	r.editable = append(r.editable, e.EditableNames...)
	if e.Infer {
		r.subjects = p.subjects()
		r.editable = append(r.editable, r.subjects...)
	}
	for _, name := range r.shared {
		if _, there := s.types[name]; !there {
			return fmt.Errorf("the source has no %q at its revision: name a file or folder that it has", name)
		}
		r.withheld[name] = true
		r.verifiers = append(r.verifiers, filepath.Join(s.top(), name))
	}
	for _, name := range e.Writable {
		if !occupied(name) {
			return fmt.Errorf("%q cannot be made writable, as it is not there: create it", name)
		}
		r.writable = append(r.writable, realPath(name))
	}

	files, repos := slices.Clone(e.Hidden), []*workspace.Repo{s.repo}
	for _, set := range append([]*wire.TaskSet{e.Tasks}, e.Unseen...) {
		files = append(files, set.Path)
		// Whatever repository holds a task set has it in its objects too.
		if dir := realPath(filepath.Dir(set.Path)); s.repo == nil || dir != s.base {
			repo, _ := workspace.Open(ctx, dir)
			repos = append(repos, repo)
		}
		f := newFinder(filepath.Join(filepath.Dir(set.Path), set.Source.Repository), s.top())
		for i, t := range set.Tasks {
			scripts := p.withhold(f, t)
			if set == e.Tasks {
				own := &p.tasks[i]
				own.scripts, own.setUp, own.editable = scripts, protect.Programs(commandLine(t.Prepare), own.Workspace.Path), r.editable
				// One that the checkout has is a verifier that came after the revision.
				own.unwritten = slices.DeleteFunc(slices.Clone(scripts), func(name string) bool { return !e.Infer || occupied(filepath.Join(s.top(), name)) })
			}
		}
	}
	for _, file := range files {
		r.secret, r.hidden = append(r.secret, realPath(file)), append(r.hidden, s.names(file)...)
	}
	if r.verifiers = sortedSet(r.verifiers); len(r.verifiers) > manyVerifiers {
		r.verifiers = coarsen(s.top(), r.verifiers, realPath(e.Adapter.Path), realPath(cmp.Or(p.adapter.script, p.adapter.argv[0])))
	}
	for _, repo := range repos {
		if repo != nil {
			r.secret = append(inEveryCheckout(repo, r.secret), repo.CommonDir)
			r.verifiers, r.protected = inEveryCheckout(repo, r.verifiers), append(r.protected, repo.Checkouts()...)
		}
	}
	r.protected = append(r.protected, filepath.Dir(e.Tasks.Path))
	// One script may serve as both, and must be able to start.
	r.verifiers = slices.DeleteFunc(r.verifiers, func(file string) bool { return p.adapter.script != "" && file == realPath(p.adapter.script) })
	for _, list := range []*[]string{&r.secret, &r.verifiers, &r.protected, &r.hidden} {
		*list = sortedSet(*list)
	}
	if p.adapter.script != "" && covered(realPath(p.adapter.script), slices.Concat(r.secret, r.verifiers)) {
		return e.Adapter.BlameProgram("this is in a folder that is kept from the adapter: move it out")
	}
	if e.Infer {
		r.scratch = p.scratchFolders()
	}
	return ctx.Err()
}

// Every launch pays for each secret path, so beyond this many whole folders of the checkout are closed instead.
const manyVerifiers = 64

// coarsen replaces each file with its highest folder below top that holds none of the needed files.
func coarsen(top string, files []string, needed ...string) (paths []string) {
	for _, file := range files {
		for dir := filepath.Dir(file); dir != top && covered(dir, []string{top}); dir = filepath.Dir(dir) {
			if !slices.ContainsFunc(needed, func(name string) bool { return covered(name, []string{dir}) }) {
				file = dir
			}
		}
		paths = append(paths, file)
	}
	return sortedSet(paths)
}

// withhold keeps a task's verifier from the adapter, and returns its paths in the source.
func (p *Plan) withhold(f *finder, t wire.Task) []string {
	r, s := &p.reach, p.source
	names := protect.Programs(commandLine(t.Verify), path.Clean(t.Workspace.Path))
	if script := f.scriptOf(t.Verify); script != "" {
		r.verifiers, names = append(r.verifiers, realPath(script)), append(names, s.names(script)...)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !filepath.IsLocal(name) || s.types[name].IsDir() || covered(name, r.editable) || covered(name, r.shared)
	})
	for _, name := range names {
		if _, there := s.types[name]; there && !r.withheld[name] {
			r.withheld[name] = true
			r.verifiers = append(r.verifiers, filepath.Join(s.top(), name))
		}
	}
	return sortedSet(names)
}

// commandLine is a command as package protect should read it. A program with a slash runs from outside the source.
func commandLine(c wire.Command) []string {
	return append([]string{"/" + path.Base(c.Program)}, c.Args...)
}

// declared turns paths on the disk into paths in the source.
func (s *source) declared(files []string) (names []string, err error) {
	for _, file := range files {
		found := s.names(file)
		if len(found) == 0 {
			return nil, fmt.Errorf("%q is not below %s: name a file or folder of the source", file, s.top())
		}
		names = append(names, found[0])
	}
	return names, nil
}

// inEveryCheckout adds the places that paths have in the user's other worktrees.
func inEveryCheckout(repo *workspace.Repo, files []string) []string {
	all, tops := slices.Clone(files), repo.Checkouts()
	for _, file := range files {
		if name, inside := paths.Below(repo.Top, file); inside {
			for _, top := range tops {
				all = append(all, filepath.Join(top, name))
			}
		}
	}
	return all
}
