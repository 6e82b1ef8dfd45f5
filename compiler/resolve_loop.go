package compiler

import (
	"strconv"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// loop resolves a loop. Its plan holds only the agents, commands and memory that it uses.
func (r *resolver) loop(b *lang.Block) *subject {
	p := &plan.Plan{
		Loop: b.Name(), Goal: b.Get("goal").String(),
		Budget: budgetOf(b.Only(lang.Budget)), Workspace: workspaceOf(b.Only(lang.Workspace)),
	}
	x := r.newExpansion(b)
	var protocol *plan.Protocol
	if target := r.find(lang.Protocol, b.Get("protocol")); target != nil && !r.measure(target).tooLarge {
		protocol = x.protocol(overlay(target, b), "")
	} else {
		protocol = x.missing()
	}
	p.Protocol = *protocol
	x.protocols[&p.Protocol] = x.protocols[protocol]

	s := newSubject(&p.Protocol, p, x.positions)
	p.Policy, s.policyInDoubt = r.policy(b.Get("policy"))
	if name := b.Get("shadow_policy"); name != nil {
		shadow, _ := r.policy(name)
		p.ShadowPolicy = &shadow
	}
	r.bindSlots(s)
	r.bindCommands(s)
	r.bindMemory(s)
	return s
}

// slotID names the i-th of a role's n slots.
func slotID(role string, i, n int) string {
	if n == 1 {
		return role
	}
	return role + "." + strconv.Itoa(i+1)
}

func (r *resolver) bindSlots(s *subject) {
	p := s.plan
	s.slots, p.Roles, p.Agents = map[string][]*lang.Block{}, map[string][]plan.Slot{}, map[string]plan.Agent{}
	for b := range s.loop.All(lang.Slot) {
		s.slots[b.Name()] = append(s.slots[b.Name()], b)
	}
	for role, blocks := range s.slots {
		for i, b := range blocks {
			slot := plan.Slot{
				ID: slotID(role, i, len(blocks)), Agent: b.Get("agent").String(),
				Prompt: b.Get("prompt").String(), Scope: b.Get("scope").Strings(),
			}
			p.Roles[role] = append(p.Roles[role], slot)
			if agent := r.take(lang.Agent, slot.Agent); agent != nil {
				p.Agents[slot.Agent] = agentOf(agent)
			} else {
				r.usesInDoubt = true
			}
		}
	}
}

func (r *resolver) bindCommands(s *subject) {
	p := s.plan
	p.Bindings, p.Commands = map[string][]string{}, map[string]plan.Command{}
	explicit := s.loop.Get("commands")
	r.usesInDoubt = r.usesInDoubt || s.commands.open || explicit.HasUnknown()
	for name := range s.commands.all() {
		if r.declared[lang.Command][name] != nil {
			p.Bindings[name] = []string{name}
		}
	}
	for _, entry := range explicit.List() {
		p.Bindings[entry.Key.String()] = entry.Strings()
	}
	for _, names := range p.Bindings {
		for _, name := range names {
			if command := r.take(lang.Command, name); command != nil {
				p.Commands[name] = commandOf(command)
			}
		}
	}
	for name := range s.judgedCommands() {
		for _, bound := range p.Bindings[name] {
			r.judged[bound] = true
		}
	}
}

func (r *resolver) bindMemory(s *subject) {
	memory := map[string][]string{}
	s.plan.Memory = memory
	add := func(category string) {
		memory[category] = []string{plan.MemoryDir + "/" + category + ".md", plan.MemoryDir + "/" + category + "/*.md"}
		if paths := r.take(lang.Memory, category).Written("paths"); paths != nil {
			memory[category] = paths.Strings()
		}
	}
	for st, work := range s.rolePhases() {
		r.usesInDoubt = r.usesInDoubt || st.value("context").HasUnknown()
		for _, category := range work.Context {
			add(category)
		}
	}
	if _, everything := memory[plan.AnyCategory]; everything {
		for category := range r.declared[lang.Memory] {
			add(category)
		}
	}
}

func budgetOf(b *lang.Block) plan.Budget {
	return plan.Budget{
		Turns:   b.Get("turns").Int(),
		Wall:    plan.Duration(b.Get("wall").Duration()),
		Tokens:  int64(b.Get("tokens").Number()),
		CostUSD: b.Get("cost_usd").Number(),
	}
}

func workspaceOf(b *lang.Block) plan.Workspace {
	w := plan.Workspace{
		From:        b.Get("from").String(),
		DiffBase:    b.Get("diff_base").String(),
		Dir:         b.Get("dir").String(),
		Copy:        b.Get("copy").Strings(),
		SetupInputs: b.Get("setup_inputs").Strings(),
	}
	for _, argv := range b.Get("setup").List() {
		w.Setup = append(w.Setup, argv.Strings())
	}
	return w
}
