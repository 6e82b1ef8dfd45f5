package engine

import "bclaw/compiler/plan"

// node is a step with its place in the protocol.
type node struct {
	*plan.Step
	parent, first, next *node
}

// program is a protocol made ready to walk. It never changes.
type program struct {
	// root has no name, and stands for the whole protocol as if it were a use.
	root  *node
	nodes map[string]*node
	// producers holds, by artifact type, the role phases in a cycle that produce it.
	producers map[string][]string
	proofs    []plan.Test
	named     map[plan.Test]bool
}

func link(protocol *plan.Protocol) program {
	p := program{nodes: map[string]*node{}, producers: map[string][]string{}, proofs: protocol.Proofs(), named: map[plan.Test]bool{}}
	for _, condition := range protocol.Conditions() {
		for test := range condition.Tests() {
			p.named[test] = true
		}
	}
	p.root = p.add(&plan.Step{Use: protocol}, nil, false)
	return p
}

func (p *program) add(step *plan.Step, parent *node, inCycle bool) *node {
	n := &node{Step: step, parent: parent}
	p.nodes[step.Name] = n
	if phase := step.Phase; inCycle && phase != nil && phase.Work != nil {
		p.producers[phase.Produces] = append(p.producers[phase.Produces], step.Name)
	}
	place := &n.first
	for _, child := range step.Children() {
		*place = p.add(child, n, inCycle || step.Cycle != nil)
		place = &(*place).next
	}
	return n
}

// Names reports whether some condition of the protocol makes that test.
func (p *program) Names(test plan.Test) bool { return p.named[test] }

// StepNamed returns a step of the protocol.
func (p *program) StepNamed(name string) *plan.Step { return p.nodes[name].Step }

// within reports whether n is outer or lies inside it.
func (n *node) within(outer *node) bool {
	for n != nil && n != outer {
		n = n.parent
	}
	return n != nil
}
