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
	policy, issued := s.plan.Policy, plan.Issued()
	withheld := slices.DeleteFunc(issued, func(evidence plan.Grant) bool {
		return slices.ContainsFunc(policy.Grants, func(g plan.Grant) bool { return covers(g, evidence) })
	})
	reported := map[plan.Right]bool{}
	// need requires that the policy accepts what at least one of the phases gives.
	need := func(right plan.Right, from func(*plan.Step) bool, by site, at place) {
		if reported[right] || !slices.ContainsFunc(withheld, func(g plan.Grant) bool { return g.Right == right }) {
			return
		}
		lacking := -1
		for _, st := range s.allSteps {
			if st.Phase == nil || !from(st.Step) {
				continue
			}
			if lacking = slices.IndexFunc(withheld, func(g plan.Grant) bool { return g.Right == right && g.Channel == st.Phase.Channel() }); lacking < 0 {
				break
			}
		}
		if lacking < 0 {
			return
		}
		reported[right] = true
		g := withheld[lacking]
		c.fault(lang.UngrantedRight, s.loopSite().at("policy"), "policy %q gives %s to no evidence that this loop makes, and %s needs it", policy.Name, right, by).
			Hintf("extend a policy that does, or grant it to channel %q, producer %q, attestation %q and issuer %q, with only subject fields that such evidence has",
				g.Channel, g.Producer, g.Attestation, g.Issuer).
			Note(at.Range, "it is needed here")
	}
	for _, t := range s.allTests {
		need(t.Is.Right(), func(raw *plan.Step) bool { return feeds(raw, *t.Test) }, t.owner, t.at())
	}
	for _, st := range s.allSteps {
		// With no gate, a phase that produces needs one artifact.
		if p := st.Phase; p != nil && p.Produces != "" && p.Gate == nil && !st.has("gate") {
			need(plan.RightArtifact, func(raw *plan.Step) bool { return raw == st.Step }, st.site, st.at("produces"))
		}
	}
	if len(reported) == 0 {
		s.refused = map[plan.Channel]bool{}
		for _, g := range withheld {
			s.refused[g.Channel] = s.refused[g.Channel] || g.Right == plan.RightArtifact
		}
	}
}

// covers reports whether a grant matches a kind of evidence that the engine issues.
func covers(g, evidence plan.Grant) bool {
	return g.Right == evidence.Right && g.Channel == evidence.Channel && g.Producer == evidence.Producer &&
		g.Attestation == evidence.Attestation && g.Issuer == evidence.Issuer &&
		!slices.ContainsFunc(g.Subject, func(field plan.SubjectField) bool { return !slices.Contains(evidence.Subject, field) })
}
