package admit

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/workspace"
)

func (in *inspection) taskSet(ctx context.Context, block string, pinned *plan.TaskSet) *wire.TaskSet {
	at := field{block: block, attr: "file"}
	data, found := in.read(ctx, pinned.Pinned, at, field{block: block, attr: "digest"})
	if !found {
		return nil
	}
	set, err := wire.ParseTaskSet(in.abs(pinned.Path), data)
	if err != nil {
		in.malformed(at, pinned.Path, err)
		return nil
	}
	if in.form.Digest == "" {
		pinned.Tasks = make([]plan.Task, len(set.Tasks))
		for i, task := range set.Tasks {
			pinned.Tasks[i] = plan.Task{ID: task.ID, Digest: problem(task)}
		}
	}
	in.limits(pinned.Path, set)
	in.source(ctx, at, pinned.Path, set.Source)
	return set
}

// limits names only the task that asks for the most, since that decides what to write.
func (in *inspection) limits(file string, set *wire.TaskSet) {
	slowest, loudest := set.Tasks[0], set.Tasks[0]
	for _, task := range set.Tasks {
		if task.Limits.ElapsedMS > slowest.Limits.ElapsedMS {
			slowest = task
		}
		if task.Limits.StdoutBytes > loudest.Limits.StdoutBytes {
			loudest = task
		}
	}
	const hint = "raise this, or lower the task's limits"
	if asked := slowest.Limits.Elapsed(); asked > time.Duration(in.form.PerRun.Timeout) {
		in.flaw(plan.FlawValue, field{block: "per_run", attr: "timeout"}, hint, "task %q of %q asks for %s", slowest.ID, file, asked)
	}
	if asked := loudest.Limits.StdoutBytes; asked > in.form.PerRun.OutputBytes {
		in.flaw(plan.FlawValue, field{block: "per_run", attr: "output_bytes"}, hint, "task %q of %q asks for %d bytes", loudest.ID, file, asked)
	}
}

func (in *inspection) source(ctx context.Context, at field, file string, source wire.Source) {
	if source.Kind == wire.Bundled {
		if in.form.Selection.Evidence != plan.ScopeOffline {
			in.flaw(plan.FlawNeverAccept, field{block: "selection", attr: "evidence"}, fmt.Sprintf("write %q, or use tasks on a git source", plan.ScopeOffline),
				"the source of %q is a bundled fake, which gives no live evidence", file)
		}
		return
	}
	dir := path.Join(path.Dir(file), source.Repository)
	if !in.linkFree(dir, at) {
		return
	}
	repo, err := workspace.Open(ctx, in.abs(dir))
	if err == nil {
		_, err = repo.Revision(ctx, source.Revision)
	}
	if err != nil {
		in.flaw(plan.FlawUnpinned, at, "fetch that commit, or mend the task set's source", "%q has its source at %s, which the repository in %q lacks", file, source.Revision, dir)
	}
}

// problem is what an agent is given. Two tasks that differ only in their verifiers, or in spacing, are one problem.
func problem(task wire.Task) plan.Digest {
	task.Input, task.Verify = strings.Join(strings.Fields(task.Input), " "), wire.Command{}
	return task.Digest()
}

func (in *inspection) overlap(exploration, heldOut *wire.TaskSet) {
	ids, problems := map[string]bool{}, map[plan.Digest]string{}
	for _, task := range exploration.Tasks {
		ids[task.ID], problems[problem(task)] = true, fmt.Sprintf("exploration task %q", task.ID)
	}
	var found []string
	for _, task := range heldOut.Tasks {
		switch asks := problem(task); {
		case ids[task.ID]:
			found = append(found, fmt.Sprintf("held-out task %q has the id of an exploration task", task.ID))
		case problems[asks] != "":
			found = append(found, fmt.Sprintf("held-out task %q asks the same as %s", task.ID, problems[asks]))
		default:
			// A copy among the held-out tasks would count as evidence twice.
			problems[asks] = fmt.Sprintf("held-out task %q", task.ID)
		}
	}
	if len(found) > 1 {
		found[0] += fmt.Sprintf(", and %d more overlap", len(found)-1)
	}
	if found != nil {
		in.flaw(plan.FlawOverlap, field{block: "held_out", attr: "file"}, "keep each task once, in one of the sets", "%s", found[0])
	}
}
