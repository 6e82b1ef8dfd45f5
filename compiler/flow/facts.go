package flow

import (
	"cmp"
	"math"
	"slices"
)

// series is a kind of thing that a run can have some number of.
type series int

const (
	// These three are about a command's latest run. Only passed outlives a change of the tree.
	green series = iota
	red
	passed
	accepts  // the slots of a role that accept the tree
	authored // a role made the last change
	approval // a person approved an ask phase
	shown    // that approval was for an artifact of some type
	latest   // the latest artifact is of some type
	artifacts
	signals
	rounds  // the iterations that a cycle or an each has begun
	reached // a phase has run
	// A phase's latest run had nothing new, or had something.
	quiet
	noisy
	changed // the tree is not the one that the loop, or an item, began with
)

func (s series) boundToTree() bool { return s == green || s == red || s == accepts || s == approval }

// topic is one count. Its window is the cycle or each with whose iteration it starts afresh, or nil.
type topic struct {
	series
	// name is a command, a role or a type.
	name, step string
	window     *step
}

// mark is a variable which says that a count is at least n. A count is known only by the marks that it has reached.
type mark struct {
	n int
	variable
}

// tally holds a topic's marks, from 1 upwards. It is empty if no condition depends on the topic.
type tally []mark

// exactUpTo is how far a count is kept exactly, if some condition asks about so many.
const exactUpTo = 4

// Variables that have much to do with each other lie together, which keeps the
// diagrams small: all those about one name form a group. Later groups lie above
// earlier ones, so that a step seldom looks at what long-past steps left.
const (
	groupShift = 32
	// wholeRun is the group of the variables that every step may touch.
	wholeRun variable = math.MaxInt32 << groupShift
	// irregular marks a run in which a writing phase changed nothing, or a person resumed a shut gate.
	irregular = wholeRun + 1<<31
	// declared says that there is a latest artifact.
	declared = irregular - 2
)

// facts hands out the variables.
type facts struct {
	tallies   map[topic]tally
	groups    map[string]variable
	variables map[slot]variable
	// all holds the variables of each series.
	all [changed + 1][]variable
}

// need returns the variable for "at least n of the topic".
func (f *facts) need(t topic, n int) variable {
	if n > 1 {
		f.need(t, min(n-1, exactUpTo))
	}
	marks := f.tallies[t]
	i, found := slices.BinarySearchFunc(marks, n, func(m mark, n int) int { return cmp.Compare(m.n, n) })
	if found {
		return marks[i].variable
	}
	v := f.variableFor(t, n)
	f.tallies[t] = slices.Insert(marks, i, mark{n, v})
	if t.window != nil {
		t.window.local = append(t.window.local, v)
	}
	return v
}

// slot is a mark with its window known only by depth. No two windows of one depth are open at
// once, so they can share their variables, and steps that are alike then share their work.
type slot struct {
	topic
	n, depth int
}

func (f *facts) variableFor(t topic, n int) variable {
	key := slot{topic: t, n: n}
	for ; key.window != nil; key.window = key.window.around {
		key.depth++
	}
	if v, made := f.variables[key]; made {
		return v
	}
	v := f.group(cmp.Or(t.step, t.name)) + 2*variable(len(f.variables)+1)
	if t.boundToTree() {
		v |= onTree
	}
	f.variables[key], f.all[t.series] = v, append(f.all[t.series], v)
	return v
}

func (f *facts) group(name string) variable {
	if name == "" {
		return wholeRun
	}
	if f.groups[name] == 0 {
		f.groups[name] = variable(len(f.groups)+1) << groupShift
	}
	return f.groups[name]
}

// seenFrom returns a topic's tallies in every window that is open at a step.
func (f *facts) seenFrom(s *step, t topic) (found []tally) {
	if len(f.all[t.series]) == 0 {
		return nil
	}
	for t.window = s.around; ; t.window = t.window.around {
		if marks := f.tallies[t]; marks != nil {
			found = append(found, marks)
		}
		if t.window == nil {
			return found
		}
	}
}

// upTo returns the variables that hold when each of the counts is n.
func upTo(n int, tallies ...tally) (variables []variable) {
	for _, marks := range tallies {
		for _, m := range marks {
			if m.n <= n {
				variables = append(variables, m.variable)
			}
		}
	}
	return variables
}

// unbounded is more than any count that a plan can name.
const unbounded = math.MaxInt / 4

func every(tallies ...tally) []variable { return upTo(unbounded, tallies...) }

// span returns the least and the greatest count that has reached exactly level marks.
func (t tally) span(level, ceiling int) (least, greatest int) {
	if level > 0 {
		least = t[level-1].n
	}
	if level < len(t) {
		ceiling = min(ceiling, t[level].n-1)
	}
	return least, ceiling
}
