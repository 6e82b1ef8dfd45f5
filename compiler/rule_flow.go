package compiler

import (
	"cmp"
	"slices"

	"bclaw/compiler/flow"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// checkFlow applies the rules that reason about runs, to a protocol whose values and references are all valid.
func (c *checker) checkFlow(s *subject) {
	if open, attr := s.undecided(); attr != "" {
		at := open.at(attr)
		at.unknown = false
		c.fault(lang.UnprovedProtocol, at, "the runs of protocol %q cannot be checked while the %s of %s has no value", s.protocol.Name, attr, open).
			Hintf("give the variable a default, or pass --var. 'bclaw run' checks them in any case")
		return
	}
	before := len(c.faults)
	judged := flow.Analyse(s.protocol, s.setting(), func(a *flow.Analysis) {
		// A condition that cannot hold cuts runs short, so nothing that is said of them would be of use.
		if c.selfApprovals(s, a) || c.unsatisfiableConditions(s, a) {
			return
		}
		c.unreachablePhases(s, a)
		if !c.unverifiedSuccess(s, a) {
			c.staleEvidence(s, a)
		}
		if last := len(c.faults) - 1; a.Blurred() && last >= before {
			c.faults[last].Hint += ". The protocol is too intricate to tell whether its conditions rule this run out"
		}
		c.insufficientBudget(s, a)
	})
	if !judged {
		c.faults = c.faults[:before]
		c.fault(lang.LimitExceeded, s.protocolSite(s.protocol).header(), "protocol %q is too intricate to be proved safe", s.protocol.Name).
			Hintf("bind commands that always go together to one name, or split it into loops that continue one another")
	}
}

// steering lists the attributes that decide a protocol's runs, apart from its limits.
var steering = []string{
	"when", "role", "run", "emit", "writes", "produces", "gate", "advance_when",
	"exit_when", "on_exhausted", "stall_after", "complete_when", "stop_when",
}

// undecided finds an attribute that steers the protocol and waits for a variable.
func (s *subject) undecided() (open site, attr string) {
	sites := []site{s.protocolSite(s.protocol)}
	for _, st := range s.allSteps {
		if sites = append(sites, st.site); st.Use != nil {
			sites = append(sites, s.protocolSite(st.Use))
		}
	}
	for _, at := range sites {
		if at.block == nil {
			continue
		}
		for _, a := range at.block.Attrs {
			if a.Value.HasUnknown() && slices.Contains(steering, a.Name) {
				return at, a.Name
			}
		}
	}
	return site{}, ""
}

func (s *subject) setting() (setting flow.Setting) {
	for _, st := range s.allSteps {
		if st.at("items").unknown || st.at("max_iterations").unknown {
			if setting.Uncounted == nil {
				setting.Uncounted = map[*plan.Step]bool{}
			}
			setting.Uncounted[st.Step] = true
		}
	}
	if s.plan != nil {
		setting.Slots = map[string]int{}
		for role, slots := range s.plan.Roles {
			setting.Slots[role] = len(slots)
		}
		setting.Refused = s.refused
	}
	return setting
}

// siteFor also takes the nameless use that stands for the whole protocol.
func (s *subject) siteFor(raw *plan.Step) site {
	if raw.Name == "" {
		return s.protocolSite(raw.Use)
	}
	return s.stepNamed[raw.Name].site
}

// ownerOf returns the block in which a condition is written.
func (s *subject) ownerOf(raw *plan.Step, attr flow.Attribute) site {
	if attr == flow.StopWhen || attr == flow.CompleteWhen {
		return s.protocolSite(raw.Use)
	}
	return s.siteFor(raw)
}

func (s *subject) placeOf(raw *plan.Step, attr flow.Attribute) place {
	return s.ownerOf(raw, attr).at(string(attr))
}

// placeOfMove points at what decided a move.
func (s *subject) placeOfMove(move flow.Move) place {
	switch move.Event {
	case flow.Skipped:
		return s.placeOf(move.Step, flow.When)
	case flow.Exited:
		return s.placeOf(move.Step, flow.ExitWhen)
	case flow.Stopped:
		return s.placeOf(move.Step, flow.StopWhen)
	case flow.Exhausted, flow.Stalled:
		return s.siteFor(move.Step).at("on_exhausted")
	default:
		return s.siteFor(move.Step).header()
	}
}

// trace gives a fault the run that shows it.
func (c *checker) trace(s *subject, fault *lang.Diagnostic, run flow.Run) {
	for _, move := range run {
		at := s.placeOfMove(move).Range
		if at.Source == nil {
			at = c.file
		}
		fault.Trace = append(fault.Trace, lang.TraceStep{Step: cmp.Or(move.Step.Name, s.protocol.Name), Note: lang.Note{Message: move.Text, Range: at}})
	}
}

// sinceLastChange returns the end of a run, from the last phase that changed the tree. It is empty if none did.
func sinceLastChange(run flow.Run) flow.Run {
	for i, move := range slices.Backward(run) {
		if move.Wrote {
			return run[i:]
		}
	}
	return nil
}
