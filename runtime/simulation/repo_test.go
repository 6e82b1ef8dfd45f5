package simulation

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"bclaw/runtime/loops"
	"bclaw/runtime/tree"
)

// repo stands in for git. A commit is durable when it is made, as the workspace
// package promises; a ref is written first and synced after.
type repo struct {
	commits    map[tree.Commit]*commit
	refs, kept map[string]tree.Commit
}

type commit struct {
	tree.Snapshot
	files   map[string]string
	parents []*commit
	// by is the launch that made it, if an agent did.
	by *spawn
}

func newRepo() *repo {
	return &repo{map[tree.Commit]*commit{}, map[string]tree.Commit{}, map[string]tree.Commit{}}
}

// commit returns a new commit, whose tree's id spells its files out.
func (r *repo) commit(files map[string]string, by *spawn, parents ...*commit) *commit {
	var id strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		id.WriteString(name + "=" + files[name] + ";")
	}
	c := &commit{tree.Snapshot{Commit: tree.Commit(fmt.Sprintf("commit%04d", len(r.commits))), Tree: tree.ID(id.String())}, files, parents, by}
	r.commits[c.Commit] = c
	return c
}

// edit returns a snapshot with one file changed.
func (r *repo) edit(from tree.Snapshot, by *spawn, name, content string) tree.Snapshot {
	parent := r.commits[from.Commit]
	files := maps.Clone(parent.files)
	files[name] = content
	return r.commit(files, by, parent).Snapshot
}

// history holds a commit and all before it.
func (c *commit) history(into map[*commit]bool) map[*commit]bool {
	if !into[c] {
		into[c] = true
		for _, parent := range c.parents {
			parent.history(into)
		}
	}
	return into
}

func (r *repo) losePower(luck *rand.Rand) {
	for _, ref := range slices.Sorted(maps.Keys(r.refs)) {
		if r.refs[ref] != r.kept[ref] && luck.IntN(2) == 0 {
			r.kept[ref] = r.refs[ref]
		}
	}
	r.refs = maps.Clone(r.kept)
}

// git is the repository as the driver of one loop sees it.
type git struct {
	*process
	loop *loops.Loop
}

func (g git) Branch(_ context.Context, name string) (tree.Commit, error) {
	err := g.step(op{"read", "branch"})
	return g.repo.refs[name], err
}

func (g git) MoveBranch(_ context.Context, name string, from, to tree.Commit) error {
	if err := g.step(op{"move", "branch"}); err != nil {
		return err
	}
	if at := g.repo.refs[name]; at != from {
		return fmt.Errorf("%s is at %q, not %q", name, at, from)
	}
	g.delivering(g.loop.Loop, name, to)
	return g.update("branch", name, to)
}

func (g git) Keep(_ context.Context, ref string, c tree.Commit) error {
	if err := g.step(op{"move", "ref"}); err != nil {
		return err
	}
	g.require(strings.HasPrefix(ref, "refs/bclaw/"+g.loop.Loop+"/"), ownRefs, "%s is written", ref)
	return g.update("ref", ref, c)
}

func (g git) update(what, ref string, to tree.Commit) error {
	g.repo.refs[ref] = to
	err := g.step(op{"flush", what})
	if err == nil {
		g.repo.kept[ref] = to
	}
	return err
}

// Merge takes theirs to be a lane: one commit on top of something that ours has.
func (g git) Merge(_ context.Context, ours, theirs tree.Snapshot, _ string) (merged tree.Snapshot, conflicts []string, err error) {
	if err := g.step(op{verb: "merge"}); err != nil {
		return merged, nil, err
	}
	left, right := g.repo.commits[ours.Commit], g.repo.commits[theirs.Commit]
	files, base := maps.Clone(left.files), right.parents[0].files
	for name, content := range right.files {
		if content == base[name] {
			continue
		} else if files[name] != base[name] && files[name] != content {
			return merged, []string{name}, nil
		}
		files[name] = content
	}
	return g.repo.commit(files, nil, left, right).Snapshot, nil, nil
}

func (g git) Diff(_ context.Context, from, to tree.Commit, w io.Writer) error {
	err := g.step(op{"read", "diff"})
	if err == nil {
		_, err = fmt.Fprintf(w, "-%s\n+%s\n", g.repo.commits[from].Tree, g.repo.commits[to].Tree)
	}
	return err
}
