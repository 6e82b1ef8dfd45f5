package compiler

import (
	"path"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Every value obeys the schema, and attributes that depend on each other agree.
// A cycle's cap is checked here too: its spec gives the code unbounded-cycle.

func (c *checker) protocolValues(s *subject) {
	c.outline(s.protocolSite(s.protocol), s.protocol)
	for _, st := range s.allSteps {
		c.stepName(st)
		switch {
		case st.Phase != nil:
			c.phaseValues(st.site, st.Phase)
		case st.Cycle != nil:
			c.count(st.site, "max_iterations", int64(st.Cycle.MaxIterations))
			c.text(st.site, "on_exhausted", string(st.Cycle.OnExhausted))
			c.count(st.site, "stall_after", int64(st.Cycle.StallAfter))
			if st.Cycle.ExitWhen == nil && !st.has("exit_when") {
				c.fault(lang.MissingField, st.header(), "%s has no exit_when", st.site)
			}
			c.hasSteps(st.site, st.Cycle.Steps)
		case st.Each != nil:
			c.texts(st.site, "items", st.Each.Items)
			c.hasSteps(st.site, st.Each.Steps)
		default:
			c.outline(s.protocolSite(st.Use), st.Use)
		}
	}
}

// stepName checks the name as it was written: a prefix would hide that it is empty.
func (c *checker) stepName(st step) {
	if st.block != nil {
		st.name = st.block.Name()
	}
	c.label(st.site)
}

func (c *checker) outline(at site, p *plan.Protocol) {
	c.label(at)
	c.text(at, "description", p.Description)
	c.text(at, "unverified", p.Unverified)
	c.hasSteps(at, p.Steps)
}

func (c *checker) hasSteps(at site, steps []*plan.Step) {
	if len(steps) == 0 && (at.block == nil || !at.block.Partial) {
		c.fault(lang.MissingField, at.header(), "%s has no steps", at).Hintf("add a phase, cycle, each or use block")
	}
}

func (c *checker) phaseValues(at site, p *plan.Phase) {
	c.texts(at, "run", p.Run)
	c.text(at, "ask", p.Ask)
	c.text(at, "emit", string(p.Emit))
	c.text(at, "produces", p.Produces)
	if w := p.Work; w != nil {
		c.constrain(at, at.spec.Attr("role"), at.at("role"), w.Role)
		c.text(at, "prompt", w.Prompt)
		c.texts(at, "context", w.Context)
		c.text(at, "addresses", w.Addresses)
		c.text(at, "advance_when", string(w.AdvanceWhen))
		c.count(at, "attempts", int64(w.Attempts))
		c.amount(at, "timeout", float64(w.Timeout))
		c.text(at, "effects", string(w.Effects))
	}
}

func (c *checker) programValues(at site, p plan.Program) {
	c.label(at)
	c.texts(at, "argv", p.Argv)
	c.namesProgram(at, at.value("argv"), p.Argv)
	c.texts(at, "writable", p.Writable)
	entries := at.entries("env")
	for name, value := range p.Env {
		if fault, _ := misformed(lang.Name, name); fault != "" || strings.Contains(name, "=") {
			c.fault(lang.InvalidValue, at.key(entries[name]), "%s: %q cannot name an environment variable", at, name)
		}
		c.constrain(at, at.spec.Attr("env"), at.place(entries[name]), value)
	}
}

func (c *checker) namesProgram(at site, written *lang.Value, argv []string) {
	if len(argv) > 0 && strings.TrimSpace(argv[0]) == "" {
		c.fault(lang.InvalidValue, at.place(itemOf(written, 0)), "%s: the program's name is empty", at)
	}
}

func (c *checker) agentValues(at site, a plan.Agent) {
	c.programValues(at, a.Program)
	c.text(at, "harness", string(a.Harness))
	c.text(at, "model", a.Model)
	c.texts(at, "args", a.Args)
	if a.Harness == plan.HarnessCommand && len(a.Argv) == 0 && !at.has("argv") {
		c.fault(lang.MissingField, at.header(), "%s has no argv", at).Hintf("the command harness needs the program to start")
	}
}

func (c *checker) commandValues(at site, command plan.Command) {
	c.programValues(at, command.Program)
	c.amount(at, "timeout", float64(command.Timeout))
	before := c.errors
	c.text(at, "report", string(command.Report))
	c.text(at, "report_file", command.ReportFile)
	switch isJUnit := command.Report == plan.ReportJUnit; {
	case c.errors > before || at.at("report").unknown:
	case isJUnit && command.ReportFile == "":
		c.fault(lang.MissingField, at.at("report"), "%s has no report_file", at).Hintf("name the file to which it writes its junit report")
	case isJUnit && path.Clean(command.ReportFile) == ".":
		c.fault(lang.InvalidValue, at.at("report_file"), "%s: report_file must name a file", at)
	case !isJUnit && command.ReportFile != "":
		c.fault(lang.InvalidValue, at.at("report_file"), "%s: only a junit report is read from report_file", at).
			Hintf(`set report = "junit", or remove report_file: other reports are read from stdout`)
	}
	c.count(at, "min_tests", int64(command.MinTests))
	c.texts(at, "protect", command.Protect)
}

func (c *checker) checkMemory(at site, globs []string) {
	c.label(at)
	if at.name == plan.AnyCategory && at.block != nil {
		c.fault(lang.InvalidValue, at.header(), "%q stands for every category, and cannot be one", at.name)
	}
	c.texts(at, "paths", globs)
}

func (c *checker) grantValues(at site, g plan.Grant) {
	c.label(at)
	c.text(at, "channel", string(g.Channel))
	c.text(at, "producer", string(g.Producer))
	c.text(at, "attestation", string(g.Attestation))
	c.text(at, "issuer", string(g.Issuer))
	for i, field := range g.Subject {
		c.constrain(at, at.spec.Attr("subject"), at.item("subject", i), string(field))
	}
}

func (c *checker) loopValues(s *subject) {
	p, at := s.plan, s.loopSite()
	c.label(at)
	c.text(at, "goal", p.Goal)
	for role, slots := range p.Roles {
		for i, slot := range slots {
			at := s.slotSite(role, i)
			c.text(at, "prompt", slot.Prompt)
			c.texts(at, "scope", slot.Scope)
		}
	}

	at = s.innerSite(lang.Budget)
	c.count(at, "turns", int64(p.Budget.Turns))
	c.amount(at, "wall", float64(p.Budget.Wall))
	c.count(at, "tokens", p.Budget.Tokens)
	c.amount(at, "cost_usd", p.Budget.CostUSD)

	at, w := s.innerSite(lang.Workspace), p.Workspace
	c.text(at, "from", w.From)
	c.text(at, "diff_base", w.DiffBase)
	c.text(at, "dir", w.Dir)
	c.texts(at, "copy", w.Copy)
	c.texts(at, "setup_inputs", w.SetupInputs)
	for i, argv := range w.Setup {
		written := itemOf(at.value("setup"), i)
		c.list(at, at.spec.Attr("setup"), written, argv)
		c.namesProgram(at, written, argv)
	}
}
