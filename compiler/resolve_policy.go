package compiler

import (
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// lineage is a policy's own part, linked to the policy that it extends.
type lineage struct {
	own    plan.Policy
	parent *lineage
	// inDoubt is set if the policy or an ancestor is faulty or has unknown parts.
	inDoubt bool
}

// lineage checks a policy the first time that it is met.
func (r *resolver) lineage(b *lang.Block) *lineage {
	if l := r.lineages[b]; l != nil {
		return l
	}
	r.lineages[b] = nil // met, and not yet resolved
	l := &lineage{own: plan.Policy{Name: b.Name(), MaxAge: plan.Duration(b.Get("max_age").Duration())}, inDoubt: b.Faulty}
	for grant := range b.All(lang.Grant) {
		l.own.Grants = append(l.own.Grants, grantOf(grant))
		l.inDoubt = l.inDoubt || grant.HasUnknown()
	}
	if !r.checkPolicy(l.own, b) {
		l.inDoubt = true
	}
	if name := b.Get("extends"); name != nil {
		parent := r.find(lang.Policy, name)
		if resolved, met := r.lineages[parent]; met && resolved == nil {
			r.faults.Add(lang.ImportCycle, name.Range, "%s extends itself", parent.Title()).Hintf("%s", cycleHint(parent, "extends"))
		} else if parent != nil {
			l.parent = r.lineage(parent)
		}
		l.inDoubt = l.inDoubt || l.parent == nil || l.parent.inDoubt
	}
	r.lineages[b] = l
	return l
}

// cycleHint covers the likeliest cause: building on a built-in under its own name.
func cycleHint(b *lang.Block, link string) string {
	if builtins()[b.Spec.Kind][b.Name()] != nil {
		return "this declaration hides the built-in one: give it a name of its own"
	}
	return "remove this " + link
}

func grantOf(b *lang.Block) plan.Grant {
	g := plan.Grant{
		Right:       plan.Right(b.Name()),
		Channel:     plan.Channel(b.Get("channel").String()),
		Producer:    plan.Producer(b.Get("producer").String()),
		Attestation: plan.Attestation(b.Get("attestation").String()),
		Issuer:      plan.Issuer(b.Get("issuer").String()),
	}
	for _, field := range b.Get("subject").Strings() {
		g.Subject = append(g.Subject, plan.SubjectField(field))
	}
	return g
}

// policy resolves a loop's reference. Inherited grants come first.
func (r *resolver) policy(name *lang.Value) (p plan.Policy, inDoubt bool) {
	b := r.find(lang.Policy, name)
	if b == nil {
		return p, true
	}
	p.Name = b.Name()
	var generations [][]plan.Grant
	for l := r.lineage(b); l != nil; l = l.parent {
		generations = append(generations, l.own.Grants)
		if p.MaxAge == 0 {
			p.MaxAge = l.own.MaxAge
		}
	}
	slices.Reverse(generations)
	p.Grants = slices.Concat(generations...)
	return p, r.lineage(b).inDoubt
}
