package eval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/paths"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// source is what every observation starts from.
type source struct {
	// repo is nil for a bundled source.
	repo *workspace.Repo
	at   tree.Snapshot
	// base is the folder from which prepare and verify name their programs.
	base string
	// types has the type of every path, folders included.
	types map[string]fs.FileMode
}

func openSource(ctx context.Context, set *wire.TaskSet) (_ *source, err error) {
	s := &source{base: realPath(filepath.Join(filepath.Dir(set.Path), set.Source.Repository)), types: map[string]fs.FileMode{}}
	if set.Source.Kind == wire.Git {
		if s.repo, err = workspace.Open(ctx, s.base); errors.Is(err, fs.ErrNotExist) {
			return nil, set.BlameSource("repository", fmt.Sprintf("there is no folder %s: name the repository from the task set's folder", s.base))
		} else if err != nil {
			return nil, set.BlameSource("repository", err.Error())
		}
		if s.at, s.types, err = s.repo.Inventory(ctx, set.Source.Revision); err != nil || string(s.at.Commit) != set.Source.Revision {
			return nil, set.BlameSource("revision", fmt.Sprintf("%s has no commit with this id: fetch it, or write what `git rev-parse HEAD` prints", s.repo.Top))
		}
	}
	for _, file := range set.Source.Files {
		s.types[path.Clean(file.Path)] = 0
	}
	s.types["."] = fs.ModeDir
	for name := range s.types {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			s.types[dir] = fs.ModeDir
		}
	}
	for i, t := range set.Tasks {
		if !s.types[path.Clean(t.Workspace.Path)].IsDir() {
			return nil, set.BlameTask(i, fmt.Sprintf(`the source has no folder %q: name one from its top, or write "."`, t.Workspace.Path), "workspace", "path")
		}
	}
	return s, nil
}

// top is the folder on the disk that stands for the source's top.
func (s *source) top() string {
	if s.repo == nil {
		return s.base
	}
	return s.repo.Top
}

// names returns the paths in the source that a path on the disk stands for: a link's own, and its target's.
func (s *source) names(file string) (names []string) {
	for _, place := range []string{filepath.Join(realPath(filepath.Dir(file)), filepath.Base(file)), realPath(file)} {
		if name, inside := paths.Below(s.top(), place); inside && name != "." {
			names = append(names, name)
		}
	}
	return names
}

// A template is the source, made once for a run to copy.
type template struct {
	// open is what an adapter may see, and withheld holds the verifiers' files.
	open, withheld string
}

// literal makes a path into a pattern of git's. A line end cannot be escaped.
var literal = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

func (p *Plan) makeTemplate(ctx context.Context, work string) (t template, err error) {
	dir := filepath.Join(work, "template")
	t = template{workspace.Root(dir), filepath.Join(work, "withheld")}
	if p.source.repo != nil {
		err = p.source.repo.Export(ctx, dir, p.source.at, p.reach.omits)
	}
	for _, file := range p.exp.Tasks.Source.Files {
		err = errors.Join(err, writeFile(filepath.Join(t.open, file.Path), []byte(file.Content), 0o666))
	}
	if err != nil {
		return t, err
	}
	for _, name := range p.reach.hidden {
		if plain(t.open, path.Dir(name)) {
			err = errors.Join(err, workspace.RemoveAll(filepath.Join(t.open, name)))
		}
	}
	var exclude strings.Builder
	for _, name := range p.Withheld() {
		err = errors.Join(err, move(t.open, t.withheld, name))
		fmt.Fprintf(&exclude, "/%s\n", literal.Replace(name))
	}
	// Prepare and verify get these back, and git must not call their source unclean for it.
	if p.source.repo != nil && exclude.Len() > 0 {
		err = errors.Join(err, writeFile(filepath.Join(t.open, ".git", "info", "exclude"), []byte(exclude.String()), 0o666))
	}
	return t, errors.Join(err, os.MkdirAll(t.withheld, 0o700))
}
