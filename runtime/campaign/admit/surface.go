package admit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
)

// fold gives one spelling to the paths that some file systems take for one file.
func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// covering returns a glob that matches the path or a folder above it, however they are spelled.
func covering(globs []string, name string) (string, bool) {
	for _, glob := range globs {
		for part := name; part != "."; part = path.Dir(part) {
			if doublestar.MatchUnvalidated(glob, part) || doublestar.MatchUnvalidated(fold(glob), fold(part)) {
				return glob, true
			}
		}
	}
	return "", false
}

// owners says, by folded path, what a file is a part of.
type owners map[string]string

// command claims each word that could name a file from one of the folders. Of
// an interpreter's arguments there is no telling which is code, so all count.
func (o owners) command(what string, words []string, dirs ...string) {
	for _, word := range words {
		for _, dir := range dirs {
			o[fold(path.Join(dir, word))] = what
		}
	}
}

func (in *inspection) owners(adapter *wire.Adapter, sets []*wire.TaskSet) owners {
	form, o := in.form, owners{}
	words := func(c wire.Command) []string { return append([]string{c.Program}, c.Args...) }
	for _, set := range sets {
		if set != nil {
			for _, task := range set.Tasks {
				o.command("a part of a task's preparation", words(task.Prepare), ".", task.Workspace.Path)
				o.command("a part of a task's verifier", words(task.Verify), ".", task.Workspace.Path)
			}
		}
	}
	// An agent is often given the prompt as an argument, so only its program and a script after it count.
	if argv := form.Generator.Argv; argv != nil {
		o.command("a part of the generator", argv[:min(2, len(argv))], ".")
	}
	if adapter != nil {
		argv := words(adapter.Command)
		o.command("a part of the adapter", argv[:min(2, len(argv))], ".", path.Dir(form.Evaluation.Adapter.Path))
	}
	o[fold(form.Evaluation.Adapter.Path)] = "the adapter's file"
	o[fold(form.Exploration.Path)], o[fold(form.HeldOut.Path)] = "a task set", "a task set"
	for _, source := range in.sources {
		if rel, err := filepath.Rel(in.repo.Top, source); err == nil {
			o[fold(filepath.ToSlash(rel))] = "a part of the form"
		}
	}
	return o
}

// surface keeps a candidate from changing anything by which it is judged.
func (in *inspection) surface(ctx context.Context, adapter *wire.Adapter, sets ...*wire.TaskSet) {
	owners := in.owners(adapter, sets)
	for _, file := range in.form.Surface.Files {
		at := field{"surface", "files", file.Path}
		if why := in.forbidden(file.Path, owners); why != "" {
			in.flaw(plan.FlawSurface, at, "a candidate may change only the harness's own prompts", "%q cannot be mutable: %s", file.Path, why)
		} else if file.Digest == plan.Absent {
			in.absent(ctx, file.Path, at)
		} else if data, found := in.read(ctx, file, at, at); found && (!utf8.Valid(data) || bytes.Contains(data, []byte{0})) {
			in.flaw(plan.FlawSurface, at, "a person must be able to review its diff", "%q cannot be mutable: it is not UTF-8 text", file.Path)
		}
		owners[fold(file.Path)] = fmt.Sprintf("the same file as %q on some systems", file.Path)
	}
}

func (in *inspection) forbidden(name string, owners owners) string {
	surface := in.form.Surface
	if glob, denied := covering(surface.Denied, name); denied {
		return fmt.Sprintf("%q denies it", glob)
	}
	if glob, verifies := covering(in.form.Evaluation.Verifier, name); verifies {
		return fmt.Sprintf("%q makes it a part of the verifier", glob)
	}
	switch {
	case owners[fold(name)] != "":
		return "it is " + owners[fold(name)]
	case slices.Contains([]string{".gitattributes", ".gitmodules", ".gitignore"}, fold(path.Base(name))):
		return "git reads it"
	case !slices.ContainsFunc(surface.Allowed, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }):
		return "no pattern in allowed matches it"
	case slices.ContainsFunc(surface.Files, func(f plan.Pinned) bool { return strings.HasPrefix(fold(name), fold(f.Path)+"/") }):
		return "its folder is listed as a file"
	}
	return ""
}

// absent requires that a new file has room: nothing at its path, and no file in place of a folder above it.
func (in *inspection) absent(ctx context.Context, name string, at field) {
	if !in.linkFree(name, at) {
		return
	}
	if data, err := in.repo.ReadFile(ctx, in.tree, name); err == nil {
		in.flaw(plan.FlawUnpinned, at, fmt.Sprintf("if that file is the one that you mean, write %q", plan.Sum(data)), "%q is not absent at the revision", name)
		return
	}
	for part := name; part != "."; part = path.Dir(part) {
		switch mode, err := in.repo.Stat(ctx, in.tree, part); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			in.flaw(plan.FlawUnpinned, at, "", "%s", err)
			return
		case part == name || mode.IsRegular():
			in.flaw(plan.FlawSurface, at, "choose another path", "%q cannot be created: %q is in its way", name, part)
			return
		}
	}
}
