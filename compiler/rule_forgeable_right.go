package compiler

import (
	"strings"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// forgeableRight refuses a grant under which a worker's word would stand in for the engine's or a person's.
func (c *checker) forgeableRight(at site, g plan.Grant) {
	fromSlot := g.Producer == plan.ProducerSlot || g.Channel == plan.ChannelCompleteTurn
	switch {
	case g.Channel == plan.ChannelAddArtifact && strings.HasPrefix(string(g.Right), "gate:"):
		c.fault(lang.ForgeableRight, at.header(), "%s lets add_artifact open a gate", at).
			Hintf("anyone can add an artifact, so that channel can only have %q", plan.RightWrite)
	case fromSlot && g.Right == plan.RightCommandGreen:
		c.fault(lang.ForgeableRight, at.header(), "%s lets a slot declare a command green", at).
			Hintf("only the engine's own run can: use channel = %q and producer = %q", plan.ChannelVerifyCommand, plan.ProducerEngine)
	case fromSlot && g.Right == plan.RightApproved:
		c.fault(lang.ForgeableRight, at.header(), "%s lets a slot give a person's approval", at).
			Hintf("only a person can: use channel = %q and producer = %q", plan.ChannelOperatorInput, plan.ProducerOperator)
	}
}
