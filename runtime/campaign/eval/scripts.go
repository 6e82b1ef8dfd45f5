package eval

import "bclaw/compiler/plan"

// Scripts returns the digest of each of the operator's own files that the plan runs from outside the source, by absolute path.
func (p *Plan) Scripts() map[string]plan.Digest {
	sums := map[string]plan.Digest{p.adapter.script: p.adapter.sum}
	for _, t := range p.tasks {
		sums[t.prepare.script], sums[t.verify.script] = t.prepare.sum, t.verify.sum
	}
	delete(sums, "")
	return sums
}
