package campaign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/admit"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/errand"
	"bclaw/runtime/campaign/eval"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/campaign/patch"
	"bclaw/runtime/process"
	"bclaw/runtime/protect"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// pinned is all that a form names, read from its revision and checked against its digests. It is read again for each use.
type pinned struct {
	tree tree.ID
	// files and modes are those of the mutable files that exist.
	files                eval.Files
	modes                map[string]patch.Mode
	exploration, heldOut *wire.TaskSet
	adapter              *wire.Adapter
}

// flaw says that a form, a candidate or a proposal does not hold. Any other error is the machine's.
type flaw string

func (f flaw) Error() string { return string(f) }

// asFlaw splits the two kinds of error.
func asFlaw(err error) (string, error) {
	if f, ok := errors.AsType[flaw](err); ok {
		return string(f), nil
	}
	return "", err
}

func readPinned(ctx context.Context, repo *workspace.Repo, form *plan.Campaign) (*pinned, error) {
	at, err := repo.Revision(ctx, form.Revision)
	if err != nil {
		return nil, err
	}
	p := &pinned{tree: at.Tree, files: eval.Files{}, modes: map[string]patch.Mode{}}
	read := func(file plan.Pinned) ([]byte, error) {
		data, err := repo.ReadFile(ctx, p.tree, file.Path)
		absent := errors.Is(err, fs.ErrNotExist)
		switch {
		case absent && file.Digest == plan.Absent:
			return nil, nil
		case absent || err == nil && plan.Sum(data) != file.Digest:
			return nil, flaw(file.Path + " does not have the digest that the form gives it")
		}
		return append([]byte{}, data...), err
	}
	for _, file := range form.Surface.Files {
		data, err := read(file)
		if err != nil {
			return nil, err
		}
		if p.modes[file.Path] = patch.Plain; data != nil {
			mode, err := repo.Stat(ctx, p.tree, file.Path)
			if err != nil {
				return nil, err
			}
			p.files[file.Path], p.modes[file.Path] = data, patch.ModeOf(mode)
		}
	}
	var faults [3]error
	p.exploration, faults[0] = parsePinned(repo, form.Exploration.Pinned, read, wire.ParseTaskSet)
	p.heldOut, faults[1] = parsePinned(repo, form.HeldOut.Pinned, read, wire.ParseTaskSet)
	p.adapter, faults[2] = parsePinned(repo, form.Evaluation.Adapter, read, wire.ParseAdapter)
	return p, errors.Join(faults[:]...)
}

func parsePinned[T any](repo *workspace.Repo, file plan.Pinned, read func(plan.Pinned) ([]byte, error), parse func(string, []byte) (*T, error)) (*T, error) {
	data, err := read(file)
	if err != nil {
		return nil, err
	}
	return parse(filepath.Join(repo.Top, file.Path), data)
}

// checkScripts refuses an adapter or a verifier that would run from the checkout, and is not the one that was approved.
func (p *pinned) checkScripts(ctx context.Context, repo *workspace.Repo, form *plan.Campaign, schedule *eval.Plan) error {
	for _, script := range slices.Sorted(maps.Keys(schedule.Scripts())) {
		name, err := filepath.Rel(repo.Top, script)
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		approved, err := repo.ReadFile(ctx, p.tree, filepath.ToSlash(name))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s would run, and the form's revision does not have it: commit it, and pin the form again", name)
		} else if err != nil {
			return err
		}
		found, err := os.ReadFile(script)
		if err != nil {
			return err
		}
		// Git may have converted the line ends.
		if !bytes.Equal(patch.WithLF(found), patch.WithLF(approved)) {
			return fmt.Errorf("%s is not as it was at the form's revision: keep your edit elsewhere, and run 'git restore --source=%s' on the file", name, form.Revision)
		}
	}
	return nil
}

// pinScripts holds the scripts that no revision has to what they were when the set was first planned, before the form was approved.
func (c *Campaign) pinScripts(heldOut bool, schedule *eval.Plan) error {
	name := map[bool]string{false: "scripts.exploration", true: "scripts.held-out"}[heldOut]
	sums := slices.Sorted(maps.Values(schedule.Scripts()))
	held, _, err := cell[[]plan.Digest](c, name).Decide(&sums)
	if err != nil {
		return err
	}
	for script, sum := range schedule.Scripts() {
		if !slices.Contains(*held, sum) {
			return fmt.Errorf("%s has changed since the campaign began: put it back, or start another", script)
		}
	}
	return nil
}

// rehearse plans an experiment on each task set, with the baseline in both arms.
func (p *pinned) rehearse(ctx context.Context, form *plan.Campaign, check func(heldOut bool, schedule *eval.Plan) error) error {
	for _, heldOut := range []bool{false, true} {
		e := control.Experiment{HeldOut: heldOut, Repetitions: form.Evaluation.Repetitions, Seed: form.Evaluation.Seed}
		schedule, err := p.plan(ctx, form, e, p.baseline(form), "")
		if err == nil {
			err = check(heldOut, schedule)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkConfinement(form *plan.Campaign) error {
	if form.Safety.Writes == plan.WritesConfined && !process.CanConfine() {
		return errors.New(`the form requires confined writes, and this system has no Landlock: run it on one that has, or write a form with writes = "unconfined"`)
	}
	return nil
}

// preflight finds what would waste a campaign's budget, before anything is stored.
func (s *Store) preflight(ctx context.Context, form *plan.Campaign) error {
	p, err := readPinned(ctx, s.Repo, form)
	if err == nil {
		err = errors.Join(process.Supported(), checkConfinement(form), s.checkUnseen(form))
	}
	if err != nil {
		return err
	}
	// The files that its command line names are copied out for it.
	for _, file := range protect.Programs(form.Generator.Argv, ".") {
		if file == form.HeldOut.Path || protect.Matches(form.Evaluation.Verifier, file) {
			return fmt.Errorf("the generator's argv names %s, which it must not see: take that out", file)
		}
	}
	for _, file := range form.Surface.Files {
		if stale, err := patch.Stale(s.Repo.Top, patch.Change{Path: file.Path, Mode: p.modes[file.Path], Before: preImage(file)}); err != nil {
			return err
		} else if stale != "" {
			return fmt.Errorf("%s, so no proposal could be applied: put that right, or commit it and pin the form again", stale)
		}
	}
	if err := p.rehearse(ctx, form, func(_ bool, schedule *eval.Plan) error { return p.checkScripts(ctx, s.Repo, form, schedule) }); err != nil {
		return err
	}
	_, err = errand.Prepare(ctx, s.Repo, p.tree, form.GeneratorName, form.Generator)
	return err
}

func preImage(file plan.Pinned) plan.Digest {
	if file.Digest == plan.Absent {
		return ""
	}
	return file.Digest
}

// readmit holds the form to the repository again, as check did.
func (c *Campaign) readmit(ctx context.Context) (*pinned, error) {
	p, err := readPinned(ctx, c.home.Repo, c.Form)
	if err != nil {
		return nil, err
	}
	if flaws := admit.Check(ctx, c.home.Repo.Top, c.Form, nil); len(flaws) > 0 {
		return nil, flaw(flaws[0].Message)
	}
	return p, nil
}

func (c *Campaign) validate(ctx context.Context) (control.Input, error) {
	p, err := c.readmit(ctx)
	if err == nil {
		err = p.rehearse(ctx, c.Form, c.pinScripts)
	}
	flawed, err := asFlaw(err)
	if err != nil {
		return nil, err
	}
	ledger, err := c.home.Ledger()
	return control.Validated{Flaw: flawed, Ledger: ledger}, err
}
