package eval

import (
	"cmp"
	"fmt"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
)

// A slot is a row with its place in the experiment.
type slot struct {
	Row
	task, arm int
	// after is the index of the first pass whose notes this one gets, or -1.
	after int
}

// seedOf leaves out arm and pass, which pairs the observations of a task.
func seedOf(seed string, repetition int, task string) string {
	return plan.DigestOf(struct {
		Repetition int    `json:"repetition"`
		Seed       string `json:"seed"`
		Task       string `json:"task_id"`
	}{repetition, seed, task}).Hex()[:32]
}

func rowID(arm wire.Arm, repetition int, pass wire.Pass, task string) string {
	return fmt.Sprintf("%s-r%d-%s-%s", arm, repetition, pass, task)
}

func (e *Experiment) schedule() (slots []slot) {
	for a, arm := range e.Arms {
		for repetition := range e.Repetitions {
			for _, pass := range e.Passes {
				for t, task := range e.Tasks.Tasks {
					id, seed := rowID(arm.ID, repetition, pass, task.ID), seedOf(e.Seed, repetition, task.ID)
					slots = append(slots, slot{Row{id, task.ID, arm.ID, repetition, pass, seed}, t, a, -1})
				}
			}
		}
	}
	if e.Interleave {
		toss := func(s slot) plan.Digest { return plan.Sum([]byte(e.Seed + "\x00" + s.ID)) }
		slices.SortFunc(slots, func(a, b slot) int {
			if order := cmp.Or(cmp.Compare(a.Repetition, b.Repetition), cmp.Compare(a.Pass, b.Pass), cmp.Compare(a.Seed, b.Seed)); order != 0 {
				return order
			}
			return cmp.Compare(toss(a), toss(b))
		})
	}
	first := map[string]int{}
	for i, s := range slots {
		if s.Pass == wire.Run1 {
			first[s.ID] = i
		} else if at, ok := first[rowID(s.Arm, s.Repetition, wire.Run1, s.Task)]; ok {
			slots[i].after = at
		}
	}
	return slots
}

// disabled names the capability that an ablation's arm lacks.
func (e *Experiment) disabled(arm int) *string {
	for _, c := range e.Arms[arm].Capabilities {
		if e.Kind == Ablation && !c.Enabled {
			return &c.ID
		}
	}
	return nil
}

// scheduleDigest covers the same members as Cairnkeep's, so the two agree.
func (e *Experiment) scheduleDigest(slots []slot) plan.Digest {
	type entry struct {
		Row
		Index    int     `json:"schedule_index"`
		ArmOrder int     `json:"arm_order"`
		Disabled *string `json:"disabled_capability"`
		NotesOf  *string `json:"note_snapshot_task_id"`
	}
	entries := make([]entry, len(slots))
	for i, s := range slots {
		entries[i] = entry{Row: s.Row, Index: i, ArmOrder: s.arm, Disabled: e.disabled(s.arm)}
		if s.after >= 0 {
			entries[i].NotesOf = &s.Task
		}
	}
	return plan.DigestOf(entries)
}
