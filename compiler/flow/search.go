package flow

import (
	"cmp"
	"slices"
)

func (d *diagram) image(s set, e *edge) set {
	if s = d.filter(s, e.guard); e.voids {
		s = d.void(s)
	}
	return d.join(d.clear(s, e.clears), e.outcomes)
}

// from returns the edges that leave a point.
func (a *Analysis) from(p point) []edge { return a.edges[a.first[p]:a.first[p+1]] }

// solve finds the states that reach each point. It sweeps over each outermost
// loop until that has settled, and only then looks at what comes after.
func (a *Analysis) solve() {
	slices.SortStableFunc(a.edges, func(x, y edge) int { return cmp.Compare(x.from, y.from) })
	a.first, a.reach = make([]int, a.points+2), make([]set, a.points+1)
	// loopEnd holds, for the head of a loop, the last point that leads back to it.
	loopEnd := make([]point, a.points+1)
	for i := range a.edges {
		e := &a.edges[i]
		a.first[e.from+1]++
		loopEnd[e.to] = e.from
	}
	for p := range a.points + 1 {
		a.first[p+1] += a.first[p]
	}

	done := make([]set, a.points+1)
	a.reach[0] = blank
	// grown is the earliest point that has states which it has not passed on.
	end, grown := point(0), a.points+1
	for p := point(0); p <= a.points && a.fuel >= 0; a.fuel-- {
		if end = max(end, loopEnd[p]); done[p] != a.reach[p] {
			done[p] = a.reach[p]
			edges := a.from(p)
			for i := range edges {
				e := &edges[i]
				a.fuel -= 4
				if a.reach[e.to] = a.union(a.reach[e.to], a.image(done[p], e)); e.to <= p && a.reach[e.to] != done[e.to] {
					grown = min(grown, e.to)
				}
			}
		}
		if p++; p > end && grown < p {
			p, grown = grown, a.points+1
		}
	}
}

// goal is some states at a point.
type goal struct {
	at     point
	states guard
	// regular asks for a regular run, in which all goes as well as it can.
	regular bool
}

// visit is the states that a search finds new at a point, and the ways by which they came.
type visit struct {
	states set
	ways   []way
}

// way is the states that an edge makes of those of a visit.
type way struct {
	states set
	edge   *edge
	from   *visit
}

// stride is one edge of a run, and the state after it.
type stride struct {
	*edge
	state set
}

// path returns the run to a goal that has the fewest phases, or failing that any run. It is nil if even that takes too long.
func (a *Analysis) path(g goal) []stride {
	defer func(left int) { a.fuel = left }(a.fuel)
	for _, shortest := range []bool{true, false} {
		a.fuel = a.searchFuel / 2
		before := a.fuel
		strides := a.search(g, shortest)
		if a.searchFuel -= before - a.fuel; a.fuel >= 0 {
			return strides
		}
		// What was remembered without fuel is wrong.
		clear(a.memos)
	}
	return nil
}

// search goes breadth first: all that n phases can reach is visited before the next phase is run.
func (a *Analysis) search(g goal, shortest bool) []stride {
	seen := make([]set, a.points+1)
	now, later := []way{{blank, &edge{}, nil}}, []way(nil)
	for a.fuel >= 0 && len(now)+len(later) > 0 {
		if len(now) == 0 {
			now, later = later, nil
		}
		a.fuel -= len(now)
		at, v := slices.MinFunc(now, func(x, y way) int { return cmp.Compare(x.edge.to, y.edge.to) }).edge.to, new(visit)
		now = slices.DeleteFunc(now, func(w way) bool {
			if w.edge.to == at {
				v.states, v.ways = a.union(v.states, w.states), append(v.ways, w)
			}
			return w.edge.to == at
		})
		if g.regular {
			v.states = a.regular(v.states)
		}
		v.states = a.minus(v.states, seen[at])
		seen[at] = a.union(seen[at], v.states)
		if at == g.at {
			if hit := a.filter(v.states, g.states); hit != none {
				return a.retrace(v, a.choice(hit, blank, g.regular, func(variable) bool { return true }), g.regular)
			}
		}
		edges := a.from(at)
		for i := range edges {
			queue := &now
			if shortest && (edges[i].event == Ran || edges[i].event == Resumed) {
				queue = &later
			}
			if states := a.image(v.states, &edges[i]); states != none {
				*queue = append(*queue, way{states, &edges[i], v})
			}
		}
	}
	return nil
}

func (a *Analysis) choice(s, like set, hopeful bool, free func(variable) bool) set {
	// A tree that stays changed makes for a plainer run than one that is changed back.
	wanted := func(v variable) bool { return hopeful || v >= wholeRun && slices.Contains(a.all[changed], v) }
	return (&picker{&a.diagram, free, wanted, map[set]bool{}}).pick(s, like)
}

// retrace walks back from one state of a visit to the start.
func (a *Analysis) retrace(v *visit, state set, hopeful bool) (strides []stride) {
	for {
		i := slices.IndexFunc(v.ways, func(w way) bool { return a.minus(state, w.states) == none })
		if a.fuel < 0 || v.ways[i].from == nil {
			break
		}
		e := v.ways[i].edge
		strides, v = append(strides, stride{e, state}), v.ways[i].from
		if e.voids || e.clears != blank {
			state = a.choice(a.filter(v.states, e.guard), state, hopeful, func(v variable) bool {
				return e.voids && v&onTree != 0 || a.holds(e.clears, v)
			})
		}
	}
	slices.Reverse(strides)
	return strides
}
