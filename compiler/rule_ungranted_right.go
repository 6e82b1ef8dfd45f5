package compiler

import (
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// ungrantedRights finds conditions that no evidence could satisfy under the loop's policy.
func (c *checker) ungrantedRights(s *subject) {
	if s.policyInDoubt {
		return
	}
	policy := s.plan.Policy
	settled := map[plan.Right]bool{"": true}
	need := func(right plan.Right, by site, at place) {
		if settled[right] {
			return
		}
		settled[right] = true
		issued := slices.DeleteFunc(plan.Issued(), func(evidence plan.Grant) bool { return evidence.Right != right })
		for _, evidence := range issued {
			if slices.ContainsFunc(policy.Grants, func(g plan.Grant) bool { return covers(g, evidence) }) {
				return
			}
		}
		c.fault(lang.UngrantedRight, s.loopSite().at("policy"), "policy %q gives %s to no one, and %s needs it", policy.Name, right, by).
			Hintf("extend a policy that does, or grant it to channel %q, producer %q, attestation %q and issuer %q, with only subject fields that such evidence has",
				issued[0].Channel, issued[0].Producer, issued[0].Attestation, issued[0].Issuer).
			Note(at.Range, "it is needed here")
	}
	for _, t := range s.allTests {
		need(t.Is.Right(), t.owner, t.at())
	}
	for _, st := range s.allSteps {
		// With no gate, a phase that produces needs one artifact.
		if p := st.Phase; p != nil && p.Produces != "" && p.Gate == nil && !st.has("gate") {
			need(plan.RightArtifact, st.site, st.at("produces"))
		}
	}
}

// covers reports whether a grant matches a kind of evidence that the engine issues.
func covers(g, evidence plan.Grant) bool {
	return g.Right == evidence.Right && g.Channel == evidence.Channel && g.Producer == evidence.Producer &&
		g.Attestation == evidence.Attestation && g.Issuer == evidence.Issuer &&
		!slices.ContainsFunc(g.Subject, func(field plan.SubjectField) bool { return !slices.Contains(evidence.Subject, field) })
}
