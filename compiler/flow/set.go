package flow

import "slices"

func (d *diagram) fork(v variable, without, with set) set {
	if with == none {
		return without
	}
	return set(d.intern(node{v, int32(without), int32(with)}))
}

// split returns the states of s that lack v and those that have it, less v. No variable of s is above v.
func (d *diagram) split(s set, v variable) (without, with set) {
	if n := d.nodes[s]; n.v == v {
		return set(n.lo), set(n.hi)
	}
	return s, none
}

// state returns the one state in which exactly these variables hold. It sorts them.
func (d *diagram) state(variables ...variable) set {
	slices.Sort(variables)
	s := blank
	for _, v := range variables {
		if v != d.nodes[s].v {
			s = d.fork(v, none, s)
		}
	}
	d.fuel -= len(variables)
	return s
}

func (d *diagram) union(a, b set) set {
	if a, b = min(a, b), max(a, b); a == none || a == b {
		return b
	}
	if result, known := d.recall(opUnion, int32(a), int32(b)); known {
		return set(result)
	}
	v := max(d.nodes[a].v, d.nodes[b].v)
	aLo, aHi := d.split(a, v)
	bLo, bHi := d.split(b, v)
	return set(d.remember(opUnion, int32(a), int32(b), int32(d.fork(v, d.union(aLo, bLo), d.union(aHi, bHi)))))
}

func (d *diagram) minus(a, b set) set {
	if a == none || a == b {
		return none
	} else if b == none {
		return a
	}
	if result, known := d.recall(opMinus, int32(a), int32(b)); known {
		return set(result)
	}
	v := max(d.nodes[a].v, d.nodes[b].v)
	aLo, aHi := d.split(a, v)
	bLo, bHi := d.split(b, v)
	return set(d.remember(opMinus, int32(a), int32(b), int32(d.fork(v, d.minus(aLo, bLo), d.minus(aHi, bHi)))))
}

// filter keeps the states in which g holds.
func (d *diagram) filter(s set, g guard) set {
	if s == none || g == always {
		return s
	}
	v := d.nodes[s].v
	for d.nodes[g].v > v {
		g = guard(d.nodes[g].lo)
		d.fuel--
	}
	switch g {
	case never:
		return none
	case always:
		return s
	}
	if result, known := d.recall(opFilter, int32(s), int32(g)); known {
		return set(result)
	}
	without, with := d.split(s, v)
	lo, hi := d.branches(g, v)
	return set(d.remember(opFilter, int32(s), int32(g), int32(d.fork(v, d.filter(without, lo), d.filter(with, hi)))))
}

// clear makes the variables of one state false in every state of s.
func (d *diagram) clear(s, variables set) set {
	if s <= blank {
		return s
	}
	v := d.nodes[s].v
	for d.nodes[variables].v > v {
		variables = set(d.nodes[variables].hi)
		d.fuel--
	}
	if variables <= blank {
		return s
	}
	if result, known := d.recall(opClear, int32(s), int32(variables)); known {
		return set(result)
	}
	without, with := d.split(s, v)
	result := d.keepUnless(d.nodes[variables].v == v, v, d.clear(without, variables), d.clear(with, variables))
	return set(d.remember(opClear, int32(s), int32(variables), int32(result)))
}

// void clears every variable that is bound to the tree.
func (d *diagram) void(s set) set {
	if s <= blank {
		return s
	}
	if result, known := d.recall(opVoid, int32(s), 0); known {
		return set(result)
	}
	n := d.nodes[s]
	return set(d.remember(opVoid, int32(s), 0, int32(d.keepUnless(n.v&onTree != 0, n.v, d.void(set(n.lo)), d.void(set(n.hi))))))
}

func (d *diagram) keepUnless(cleared bool, v variable, without, with set) set {
	if cleared {
		return d.union(without, with)
	}
	return d.fork(v, without, with)
}

// join puts each state of a together with each state of b. The two share no variable.
func (d *diagram) join(a, b set) set {
	if d.nodes[a].v < d.nodes[b].v {
		a, b = b, a
	}
	if a == none || b == none {
		return none
	} else if b == blank {
		return a
	}
	if result, known := d.recall(opJoin, int32(a), int32(b)); known {
		return set(result)
	}
	n := d.nodes[a]
	return set(d.remember(opJoin, int32(a), int32(b), int32(d.fork(n.v, d.join(set(n.lo), b), d.join(set(n.hi), b)))))
}

// holds reports whether v is true in a set of one state.
func (d *diagram) holds(state set, v variable) bool { return d.filter(state, d.has(v)) != none }

// picker chooses one state from a set.
type picker struct {
	*diagram
	// free says in which variables the state may differ from the one that it is to be like.
	free func(variable) bool
	// wanted says which of those should be true if they can. The others should be false.
	wanted func(variable) bool
	barren map[set]bool
}

// pick returns a state of s that is like another, or none.
func (p *picker) pick(s, like set) set {
	for like > blank && p.free(p.nodes[like].v) {
		like = set(p.nodes[like].hi)
	}
	p.fuel--
	n := p.nodes[s]
	if s == none || p.nodes[like].v > n.v || p.barren[s] {
		return none
	} else if s == blank {
		return blank
	}
	with := func(like set) set { return p.fork(n.v, none, p.pick(set(n.hi), like)) }
	picked := none
	switch {
	case p.nodes[like].v == n.v:
		picked = with(set(p.nodes[like].hi))
	case !p.free(n.v):
		picked = p.pick(set(n.lo), like)
	default:
		if !p.wanted(n.v) {
			picked = p.pick(set(n.lo), like)
		}
		if picked == none {
			picked = with(like)
		}
		if picked == none {
			picked = p.pick(set(n.lo), like)
		}
	}
	if picked == none {
		p.barren[s] = true
	}
	return picked
}
