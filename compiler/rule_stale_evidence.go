package compiler

import (
	"bclaw/compiler/flow"
	"bclaw/lang"
)

// staleEvidence finds a run that completes on a tree other than the one on which a command passed.
func (c *checker) staleEvidence(s *subject, a *flow.Analysis) {
	run, commands := a.Stale()
	if commands == nil {
		return
	}
	culprit, command := s.protocolSite(s.protocol), commands[0]
	if tail := sinceLastChange(run); tail != nil {
		culprit = s.siteFor(tail[0].Step)
	}
	fault := c.fault(lang.StaleEvidence, culprit.header(), "%s can change the tree after %q has passed, and the loop can then complete without running it again", culprit, command).
		Hintf("add a phase with run = [%q] after it, and join command_green(%[1]q) with && to the condition that lets the loop finish", command)
	c.trace(s, fault, run)
}
