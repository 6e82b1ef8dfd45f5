// Package admit holds a campaign's form to its repository. It reads git objects
// and looks at the checkout, and runs no program that a form names.
package admit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// Check returns the flaws of a form that the compiler found sound, in the
// repository that dir is in. Sources are the absolute paths of the form's own
// files. It fills in the tasks of a form that is not yet frozen.
func Check(ctx context.Context, dir string, form *plan.Campaign, sources []string) []plan.Flaw {
	in := inspection{form: form, sources: sources}
	if !in.open(ctx, dir) {
		return in.flaws
	}
	exploration := in.taskSet(ctx, "exploration", &form.Exploration)
	heldOut := in.taskSet(ctx, "held_out", &form.HeldOut)
	adapter := in.adapter(ctx)
	in.capabilities()
	in.reach()
	in.surface(ctx, adapter, exploration, heldOut)
	if exploration != nil && heldOut != nil {
		in.overlap(exploration, heldOut)
		in.canAccept()
	}
	return in.flaws
}

// Inspector returns Check in the shape that the compiler takes.
func Inspector(ctx context.Context) func(string, *plan.Campaign, []string) []plan.Flaw {
	return func(dir string, form *plan.Campaign, sources []string) []plan.Flaw {
		return Check(ctx, dir, form, sources)
	}
}

type inspection struct {
	form    *plan.Campaign
	sources []string
	repo    *workspace.Repo
	tree    tree.ID
	links   map[string]bool
	flaws   []plan.Flaw
}

// field is where a form has a value.
type field struct{ block, attr, key string }

func (in *inspection) flaw(kind plan.FlawKind, at field, hint, format string, args ...any) {
	in.flaws = append(in.flaws, plan.Flaw{Kind: kind, Block: at.block, Attr: at.attr, Key: at.key, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// open reports whether there is a tree to look at. Behind a moving name there is, so that one pass finds every flaw.
func (in *inspection) open(ctx context.Context, dir string) bool {
	var at tree.Snapshot
	var err error
	if in.repo, err = workspace.Open(ctx, dir); err == nil {
		at, err = in.repo.Revision(ctx, in.form.Revision)
	}
	if err == nil {
		in.links, err = in.repo.Links(ctx, at.Tree)
	}
	revision := field{attr: "revision"}
	if err != nil {
		in.flaw(plan.FlawUnpinned, revision, "a form needs the full id of a commit: git rev-parse HEAD prints one", "%s", err)
		return false
	}
	if in.tree = at.Tree; string(at.Commit) != in.form.Revision {
		in.flaw(plan.FlawUnpinned, revision, fmt.Sprintf("write %q, which it names now", at.Commit),
			"the revision %q is not the full id of a commit, and could come to name another", in.form.Revision)
	}
	return true
}

func (in *inspection) abs(name string) string {
	return filepath.Join(in.repo.Top, filepath.FromSlash(name))
}

// linkFree refuses a path with a symbolic link in it, at the revision or in the checkout, wherever the link leads.
func (in *inspection) linkFree(name string, at field) bool {
	for part := name; part != "."; part = path.Dir(part) {
		if info, err := os.Lstat(in.abs(part)); in.links[part] || err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			in.flaw(plan.FlawSurface, at, "name the real file, which must be in the repository", "%q is a symbolic link, which could lead anywhere", part)
			return false
		}
	}
	return true
}

// read returns a pinned file as the revision has it. A stale digest is a flaw, but the content is still of use.
func (in *inspection) read(ctx context.Context, file plan.Pinned, name, digest field) ([]byte, bool) {
	if !in.linkFree(file.Path, name) {
		return nil, false
	}
	data, err := in.repo.ReadFile(ctx, in.tree, file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && name.key != "":
		in.flaw(plan.FlawUnpinned, name, `write "absent" if a candidate is to create it; otherwise commit it, and name that commit`, "the revision has no file %q", file.Path)
	case errors.Is(err, fs.ErrNotExist):
		in.flaw(plan.FlawUnpinned, name, "commit it, and name that commit; a path starts at the repository's top", "the revision has no file %q", file.Path)
	case err != nil:
		in.flaw(plan.FlawUnpinned, name, "", "%s", err)
	case plan.Sum(data) != file.Digest:
		in.flaw(plan.FlawUnpinned, digest, fmt.Sprintf("if that file is the one that you mean, write %q", plan.Sum(data)), "this is not the digest of %q at the revision", file.Path)
	}
	return data, err == nil
}

func (in *inspection) adapter(ctx context.Context) *wire.Adapter {
	file, at := in.form.Evaluation.Adapter, field{block: "evaluation", attr: "adapter"}
	data, found := in.read(ctx, file, at, field{block: "evaluation", attr: "digest"})
	if !found {
		return nil
	}
	adapter, err := wire.ParseAdapter(in.abs(file.Path), data)
	if err != nil {
		in.malformed(at, file.Path, err)
		return nil
	}
	return adapter
}

func (in *inspection) malformed(at field, name string, err error) {
	if fault, ok := errors.AsType[*wire.Error](err); ok {
		fault.File = name
	}
	in.flaw(plan.FlawValue, at, "mend it, commit it, and name that commit", "%s", err)
}

func (in *inspection) capabilities() {
	var baseline wire.Capabilities
	for _, c := range in.form.Capabilities.Baseline {
		baseline = append(baseline, wire.Capability(c))
	}
	taken := map[string]bool{}
	// The first variable is the contract's own, and one for each capability follows it.
	for i, setting := range baseline.Environ()[:1+len(baseline)] {
		name := setting[:len(setting)-len("=1")]
		if taken[name] || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
			id := baseline[i-1].ID
			in.flaw(plan.FlawValue, field{"capabilities", "catalogue", id}, "use letters, digits and dots, and make it differ from the others in more than case and punctuation",
				"the capability %q cannot have the environment variable %s", id, name)
		}
		taken[name] = true
	}
	if want := baseline.Digest(); want != in.form.Capabilities.Digest {
		in.flaw(plan.FlawUnpinned, field{block: "capabilities", attr: "digest"},
			fmt.Sprintf("if those states are the ones that you mean, write %q", want), "this is not the digest of the capabilities")
	}
}
