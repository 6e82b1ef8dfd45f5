package flow

import "slices"

// variable is one fact that a state has or lacks. A greater one lies nearer the root of a diagram.
type variable int64

// onTree marks the variables that any change of the tree clears.
const onTree variable = 1

// set is a set of states, as a zero-suppressed decision diagram: a variable
// that a path does not meet is false. Most facts are false most of the time,
// so a set's size does not grow with the facts that have nothing to do with it.
type set int32

const (
	none  set = iota
	blank     // the one state in which nothing holds
)

// guard is a formula, as an ordinary decision diagram: a variable that a path does not meet is free.
type guard int32

const (
	never guard = iota
	always
)

type node struct {
	v      variable
	lo, hi int32
}

type operation int32

const (
	opAnd operation = iota + 1
	opNot
	opUnion
	opMinus
	opFilter
	opClear
	opVoid
	opJoin
)

type memo struct {
	op           operation
	a, b, result int32
}

// diagram holds the nodes of all the sets and guards of one analysis. Equal ones are the same node.
type diagram struct {
	nodes []node
	// unique finds a node by its content. memos has the same length, and forgets at will.
	unique []int32
	memos  []memo
	// fuel is the work that is left. Once it is below zero every result is meaningless.
	fuel int
}

func (d *diagram) reset(fuel int) {
	const size = 512
	d.nodes, d.fuel = append(d.nodes[:0], node{}, node{}), fuel
	d.resize(size)
}

func (d *diagram) resize(size int) {
	d.unique, d.memos = slices.Grow(d.unique[:0], size)[:size], slices.Grow(d.memos[:0], size)[:size]
	clear(d.unique)
	clear(d.memos)
	for i := 2; i < len(d.nodes); i++ {
		*d.slot(d.nodes[i]) = int32(i)
	}
}

func (d *diagram) hash(kind int64, a, b int32) int {
	const golden, odd = 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9
	h := (uint64(kind)*odd + uint64(a)<<32 + uint64(b)) * golden
	return int((h^h>>32)*odd>>33) & (len(d.unique) - 1)
}

func (d *diagram) slot(n node) *int32 {
	for i := d.hash(int64(n.v), n.lo, n.hi); ; i = (i + 1) & (len(d.unique) - 1) {
		if at := d.unique[i]; at == 0 || d.nodes[at] == n {
			return &d.unique[i]
		}
	}
}

func (d *diagram) intern(n node) int32 {
	slot := d.slot(n)
	if *slot != 0 {
		return *slot
	}
	id := int32(len(d.nodes))
	*slot, d.nodes = id, append(d.nodes, n)
	if 2*len(d.nodes) > len(d.unique) {
		d.resize(2 * len(d.unique))
	}
	return id
}

// recall returns an operation's result if that is remembered, or if there is no fuel to work it out.
func (d *diagram) recall(op operation, a, b int32) (result int32, known bool) {
	if m := d.memos[d.hash(int64(op), a, b)]; m.op == op && m.a == a && m.b == b {
		return m.result, true
	}
	d.fuel--
	return 0, d.fuel < 0
}

func (d *diagram) remember(op operation, a, b, result int32) int32 {
	d.memos[d.hash(int64(op), a, b)] = memo{op, a, b, result}
	return result
}

func (d *diagram) decide(v variable, lo, hi guard) guard {
	if lo == hi {
		return lo
	}
	return guard(d.intern(node{v, int32(lo), int32(hi)}))
}

// branches returns what g says without v and with it, where no variable of g is above v.
func (d *diagram) branches(g guard, v variable) (lo, hi guard) {
	if n := d.nodes[g]; n.v == v {
		return guard(n.lo), guard(n.hi)
	}
	return g, g
}

func (d *diagram) has(v variable) guard   { return d.decide(v, never, always) }
func (d *diagram) lacks(v variable) guard { return d.decide(v, always, never) }

func (d *diagram) not(g guard) guard {
	if g <= always {
		return always - g
	}
	if result, known := d.recall(opNot, int32(g), 0); known {
		return guard(result)
	}
	n := d.nodes[g]
	return guard(d.remember(opNot, int32(g), 0, int32(d.decide(n.v, d.not(guard(n.lo)), d.not(guard(n.hi))))))
}

func (d *diagram) and(a, b guard) guard {
	if a, b = min(a, b), max(a, b); a == never {
		return never
	} else if a == always || a == b {
		return b
	}
	if result, known := d.recall(opAnd, int32(a), int32(b)); known {
		return guard(result)
	}
	v := max(d.nodes[a].v, d.nodes[b].v)
	aLo, aHi := d.branches(a, v)
	bLo, bHi := d.branches(b, v)
	return guard(d.remember(opAnd, int32(a), int32(b), int32(d.decide(v, d.and(aLo, bLo), d.and(aHi, bHi)))))
}

func (d *diagram) or(a, b guard) guard { return d.not(d.and(d.not(a), d.not(b))) }

// fold combines by halves, which keeps a long list from taking quadratic time.
func fold[T any](parts []T, empty T, combine func(a, b T) T) T {
	switch len(parts) {
	case 0:
		return empty
	case 1:
		return parts[0]
	}
	return combine(fold(parts[:len(parts)/2], empty, combine), fold(parts[len(parts)/2:], empty, combine))
}
