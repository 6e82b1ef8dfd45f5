package compiler

import (
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// checker gathers the faults that the rules find. This file says which rules
// run on what; each rule is in a file of its own.
type checker struct {
	faults lang.Diagnostics
	// file takes the faults that have no position.
	file lang.Range
	// top holds the program's declarations. It is nil for a compiled plan.
	top *lang.Block
	// subject is the protocol or loop under examination, if any.
	subject *subject
	// errors counts those found, even where they were not reported again.
	errors int
	// foundIn holds the protocol in which a fault was first found.
	foundIn map[faultKey]*subject
	// rollouts holds the program's, by epoch.
	rollouts []plan.Rollout
	// protocols holds those that the program declares, each alone.
	protocols []*subject
	tests     []*Test
	// forms holds the campaigns.
	forms []*form
}

type faultKey struct {
	code lang.Code
	at   lang.Range
}

// fault reports a fault, unless it concerns an unknown value or was found
// already in a protocol that the subject is built from.
func (c *checker) fault(code lang.Code, at place, format string, args ...any) *lang.Diagnostic {
	if at.unknown {
		return &lang.Diagnostic{}
	}
	if code.Severity() == lang.Error {
		c.errors++
	}
	if at.Source == nil {
		return c.faults.Add(code, c.file, format, args...)
	}
	if s := c.subject; s != nil {
		key := faultKey{code, at.Range}
		if first := c.foundIn[key]; first != nil && first != s {
			return &lang.Diagnostic{}
		}
		if s.plan == nil {
			if c.foundIn == nil {
				c.foundIn = map[faultKey]*subject{}
			}
			c.foundIn[key] = s
		}
		if at.Source.IsBuiltin() {
			return c.faults.Add(code, s.anchor, format, args...).Note(at.Range, "in the built-in protocol")
		}
	}
	return c.faults.Add(code, at.Range, format, args...)
}

// checkProtocol examines a protocol alone. If something else is built from it, only that whole has runs to judge.
func (c *checker) checkProtocol(s *subject, builtOn bool) {
	c.subject = s
	if c.checkSteps(s) && !builtOn {
		c.unreadResults(s)
		c.checkFlow(s)
	}
	c.subject = nil
}

func (c *checker) checkLoop(s *subject) {
	c.subject = s
	clean := c.checkSteps(s)
	c.ungrantedRights(s)
	if clean {
		c.unreadResults(s)
		c.checkFlow(s)
	}
	c.loopValues(s)
	c.overrideTargets(s)
	c.unboundRoles(s)
	c.unboundCommands(s)
	c.memoryReferences(s)
	c.unenforceableBudget(s)
	c.overlappingScopes(s)
	c.subject = nil
}

// checkSteps reports whether the protocol is whole and free of the faults that would mislead an analysis of its runs.
func (c *checker) checkSteps(s *subject) bool {
	before := c.errors
	c.protocolValues(s)
	c.phaseActions(s)
	c.duplicateSteps(s)
	c.conditionForms(s)
	c.protocolReferences(s)
	clean := c.errors == before && !s.faulty && !s.partial
	c.unsafeRetries(s)
	return clean
}

func (c *checker) checkAgent(at site, agent plan.Agent) {
	c.agentValues(at, agent)
	c.secretsInEnv(at, agent.Env)
}

func (c *checker) checkCommand(at site, command plan.Command) {
	c.commandValues(at, command)
	c.secretsInEnv(at, command.Env)
}

// checkPolicy reports whether the policy is free of errors. Block is nil for a compiled plan.
func (c *checker) checkPolicy(policy plan.Policy, block *lang.Block) bool {
	before := c.errors
	at := siteOf(lang.Policy, policy.Name, block)
	c.label(at)
	c.amount(at, "max_age", float64(policy.MaxAge))
	rights := make([]string, len(policy.Grants))
	for i, grant := range policy.Grants {
		rights[i] = string(grant.Right)
	}
	for i, grant := range innerSites(block, lang.Grant, rights) {
		c.grantValues(grant, policy.Grants[i])
		c.forgeableRight(grant, policy.Grants[i])
	}
	return c.errors == before
}
