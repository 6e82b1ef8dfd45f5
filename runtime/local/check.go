package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/paths"
	"bclaw/runtime/protect"
	"bclaw/runtime/report"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

// Check implements worker.Launcher.
func (l *Launcher) Check(ctx context.Context, check worker.Check) (worker.Checked, error) {
	checked, err := l.check(ctx, check)
	// A cause may quote the report.
	mask := l.masker(check.Command.Env)
	for i, cause := range checked.Run.Causes {
		checked.Run.Causes[i] = mask.Mask(cause)
	}
	return checked, err
}

func (l *Launcher) check(ctx context.Context, check worker.Check) (worker.Checked, error) {
	checked := worker.Checked{Run: engine.CommandRun{Command: check.Name, Outcome: evidence.Green}}
	// A command that writes has no guards, so for it there are no changes to look at.
	var changes []tree.Change
	var err error
	if check.Writes {
		check.Command.Report = ""
	} else if changes, err = l.Repo.Changes(ctx, check.Baseline.Tree, check.Tree.Tree); err != nil {
		return checked, err
	} else if err := l.guard(ctx, check, changes, &checked); err != nil || checked.Run.Outcome != evidence.Green {
		return checked, err
	}

	// The baseline runs first, so that nothing which an agent wrote has run at the site before it.
	needBaseline := check.Command.Report != "" && check.Tests == nil
	if needBaseline && check.Baseline.Tree != check.Tree.Tree {
		before, err := l.execute(ctx, check, check.Baseline, check.Log+attempt.OnBaseline)
		if err != nil {
			return checked, err
		}
		checked.Tests = before.ran()
	}
	run, err := l.execute(ctx, check, check.Tree, check.Log)
	if err != nil {
		return checked, err
	}
	if needBaseline && checked.Tests == nil {
		checked.Tests = run.ran()
	}
	checked.Output, checked.Run.Elapsed = run.output, plan.Duration(run.exit.Elapsed)

	switch {
	case run.failure == "":
	// A shell exits 126 or 127 when it cannot run a program, which says nothing about the code.
	case run.exit.TimedOut || run.exit.Code == -1 && run.exit.Signal == 0 || run.exit.Code == 126 || run.exit.Code == 127:
		mark(&checked, evidence.Broken, run.failure)
		return checked, nil
	default:
		mark(&checked, evidence.Red, run.failure)
	}
	if check.Command.Report != "" {
		judgeReport(&checked, run, check.Command, cmp.Or(check.Tests, checked.Tests))
	}
	if strays := l.strayLinks(check.Site, changes); len(strays) > 0 {
		mark(&checked, evidence.Refused, "new links lead to files that are not in the tree, and would not be delivered: "+tree.Describe(strays))
	}
	return checked, l.judgeChanges(ctx, check, &checked)
}

// mark adds a cause. The first one decides the outcome.
func mark(checked *worker.Checked, outcome evidence.Outcome, cause string) {
	if checked.Run.Outcome == evidence.Green {
		checked.Run.Outcome = outcome
	}
	checked.Run.Causes = append(checked.Run.Causes, cause)
}

// links are those of the latest baseline. Commands are checked one at a time.
type links struct {
	of    tree.ID
	paths map[string]bool
}

// guard refuses the command, without running it, while something that it rests on differs from the baseline.
func (l *Launcher) guard(ctx context.Context, check worker.Check, changes []tree.Change, checked *worker.Checked) error {
	reconverted, err := l.Repo.Reconverted(ctx, check.Baseline.Tree, check.Tree.Tree, changes)
	if err != nil {
		return err
	}
	changes = slices.Concat(changes, reconverted)
	// No phase may edit the plan, so that is compared with the start and never with a later baseline.
	restored := check.Baseline
	if check.Baseline.Tree != l.Start.Tree {
		isSource := func(c tree.Change) bool { return slices.Contains(check.Sources, c.Path) }
		sinceStart, err := l.Repo.Changes(ctx, l.Start.Tree, check.Tree.Tree)
		if err != nil {
			return err
		}
		if changes = slices.DeleteFunc(changes, isSource); slices.ContainsFunc(sinceStart, isSource) {
			changes, restored = slices.DeleteFunc(sinceStart, func(c tree.Change) bool { return !isSource(c) }), l.Start
		}
	}
	if len(changes) == 0 {
		return nil
	}
	if l.links.of != check.Baseline.Tree {
		paths, err := l.Repo.Links(ctx, check.Baseline.Tree)
		if err != nil {
			return err
		}
		l.links = links{check.Baseline.Tree, paths}
	}
	reader := func(t tree.ID) func(string) ([]byte, error) {
		return func(name string) ([]byte, error) { return l.Repo.ReadFile(ctx, t, name) }
	}
	violations, err := protect.Guard{
		Command: check.Command, Dir: l.Workspace.Dir, Sources: check.Sources, Links: l.links.paths,
		Before: reader(check.Baseline.Tree), After: reader(check.Tree.Tree),
	}.Violations(changes)
	if len(violations) > 0 {
		mark(checked, evidence.Refused, "protected files were changed: "+tree.Describe(violations))
		checked.Output = fmt.Sprintf("Make them as they were in commit %s: 'git checkout %[1]s -- PATH' brings a file back, and one that was added must be deleted.", restored.Commit)
	}
	return err
}

// strayLinks returns the changed paths that lead out of a site, to a place that an agent can write.
func (l *Launcher) strayLinks(name string, changes []tree.Change) []tree.Change {
	root := l.site(name).worktree.Root
	within := func(target string) func(string) bool {
		return func(dir string) bool {
			dir, _ = filepath.EvalSymlinks(dir)
			_, inside := paths.Below(dir, target)
			return inside
		}
	}
	return slices.DeleteFunc(changes, func(c tree.Change) bool {
		link := filepath.Join(root, c.Path)
		if _, err := os.Readlink(link); err != nil {
			return true
		}
		target, err := filepath.EvalSymlinks(link)
		return err != nil || within(target)(root) || !slices.ContainsFunc(append([]string{l.Home, "/dev/shm"}, l.caches()...), within(target))
	})
}

func judgeReport(checked *worker.Checked, run execution, command plan.Command, baseline *report.Report) {
	if run.tests == nil {
		mark(checked, evidence.Refused, "it left no test report: "+run.unreported)
		return
	}
	if failures := run.tests.Failures(); len(failures) > 0 {
		mark(checked, evidence.Red, "tests failed: "+tree.List(failures))
	}
	if len(run.tests.Problems) > 0 {
		mark(checked, evidence.Refused, "the report holds faults: "+tree.List(run.tests.Problems))
	}
	vanished, skipped := run.tests.Lost(baseline)
	if len(vanished) > 0 {
		mark(checked, evidence.Refused, "tests that ran before are gone: "+tree.List(vanished))
	}
	if len(skipped) > 0 {
		mark(checked, evidence.Refused, "tests that ran before are now skipped: "+tree.List(skipped))
	}
	if silent := run.tests.StillSilent(baseline); len(silent) > 0 {
		mark(checked, evidence.Refused, "tests that could not run before still do not, in "+tree.List(silent))
	}
	// A baseline that was cut short cannot show a test being skipped, and only protect can stand in for it.
	if doubtful := run.tests.SkippedBeyond(baseline); len(doubtful) > 0 && len(baseline.Problems) > 0 && len(command.Protect) == 0 {
		mark(checked, evidence.Refused, fmt.Sprintf("tests are skipped, and the baseline's run does not show that they were before (%.200s): %s", baseline.Problems[0], tree.List(doubtful)))
	}
	if passes := run.tests.Passes(); passes < command.MinTests && checked.Run.Outcome == evidence.Green {
		mark(checked, evidence.Refused, fmt.Sprintf("%d tests passed, and min_tests is %d", passes, command.MinTests))
	}
}

func (l *Launcher) judgeChanges(ctx context.Context, check worker.Check, checked *worker.Checked) (err error) {
	worktree := l.site(check.Site).worktree
	if check.Writes {
		if checked.Run.Outcome == evidence.Green {
			checked.Tree, _, err = worktree.Seal(ctx, check.Message)
		}
		if unsealable, ok := errors.AsType[*workspace.UnsealableError](err); ok {
			mark(checked, evidence.Broken, "its changes cannot be committed: "+unsealable.Error())
			return nil
		}
		return err
	}
	changes, err := worktree.Changes(ctx)
	if tracked := tree.Tracked(changes); len(tracked) > 0 {
		// Pass or fail, what ran was not the sealed tree.
		checked.Run.Outcome = evidence.Refused
		mark(checked, evidence.Refused, "it changed tracked files: "+tree.Describe(tracked))
	}
	return err
}
