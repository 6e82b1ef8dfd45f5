package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// page sets rows in two columns.
type page struct {
	strings.Builder
	rows [][2]string
}

func (p *page) row(name string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			p.rows, name = append(p.rows, [2]string{terminal.Printable(name), terminal.Printable(line)}), ""
		}
	}
}

// section writes the rows so far under a title, if there are any.
func (p *page) section(title string) {
	// One long name must not push every line to the right.
	const widest = 32
	width := 0
	for _, row := range p.rows {
		width = max(width, min(widest, terminal.Columns(row[0])))
	}
	if p.rows != nil {
		fmt.Fprintf(p, "\n%s\n", title)
	}
	for _, row := range p.rows {
		if width > 0 {
			p.WriteString("  " + terminal.Pad(row[0], width))
		}
		fmt.Fprintf(p, "  %s\n", row[1])
	}
	p.rows = nil
}

// Text writes the forecast for a person.
func (f Forecast) Text() string {
	var p page
	fmt.Fprintln(&p, terminal.Printable(fmt.Sprintf("Loop %q runs protocol %q.", f.Loop, f.Protocol)))
	fmt.Fprintf(&p, "Goal: %s\n", cmp.Or(terminal.Brief(f.Goal, 100), "none yet; pass --goal to bclaw run"))
	p.steps(f.Steps, "")
	p.row("(protocol)", f.lines()...)
	p.section("Steps")
	for _, name := range slices.Sorted(maps.Keys(f.Agents)) {
		a := f.Agents[name]
		p.row(name, clauses(string(a.Harness), after("model ", a.Model), commandLine(a.Argv)), reach(a.Sandbox, a.Writable))
	}
	p.section("Agents")
	for _, argv := range f.Setup {
		p.row("(setup)", commandLine(argv))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Commands)) {
		c := f.Commands[name]
		p.row(name, commandLine(c.Argv),
			clauses("at most "+short(c.Timeout), after("reports as ", string(c.Report)), after("protects ", strings.Join(c.Protect, " "))), reach(c.Sandbox, c.Writable))
	}
	p.section("Commands")
	for _, claim := range f.Proved {
		p.row("", claim.Message)
	}
	p.section("Proved")
	for _, claim := range f.NotProved {
		p.row(string(claim.Code), claim.Message)
	}
	p.section("Not proved, and warnings")
	f.worstCase(&p)
	p.section("Worst case")
	return p.String()
}

func (f Forecast) worstCase(p *page) {
	turns, resumes := figure(f.MaxTurns)+", counting every attempt", ""
	if f.MaxTurns.Cmp(f.Unbudgeted) < 0 {
		turns = fmt.Sprintf("%s, which is the budget; the steps allow %s", figure(f.MaxTurns), figure(f.Unbudgeted))
	} else if f.MaxTurns.Sign() > 0 {
		resumes = fmt.Sprintf("each resume or answer to an agent grants fresh attempts: up to %s more", figure(f.TurnsPerResume))
	}
	p.row("turns", turns, resumes)
	b := f.Budget
	p.row("time", span(f.MaxSeconds)+", if every turn and command runs to its timeout", where(b.Wall > 0, "the budget stops every turn at "+short(b.Wall)))
	p.row("budget", cmp.Or(clauses(
		where(b.Turns > 0, terminal.Count(b.Turns, "turn")), where(b.Wall > 0, short(b.Wall)+" of running time"),
		where(b.Tokens > 0, figure(big.NewInt(b.Tokens))+" tokens"), where(b.CostUSD > 0, fmt.Sprintf("$%.10g", b.CostUSD)),
	), "none, so nothing caps tokens or cost"))
}

func (p *page) steps(steps []Step, indent string) {
	for _, s := range steps {
		lines := append(s.lines(), after("only when ", s.When), after("gate: ", s.Gate), after("until ", s.ExitWhen))
		p.row(indent+s.Name, append(lines, s.Endings.lines()...)...)
		p.steps(s.Steps, indent+"  ")
	}
}

func (e Endings) lines() []string {
	return []string{after("stops when ", e.StopWhen), after("completes only if ", e.CompleteWhen)}
}

func (s Step) lines() []string {
	produces := after("produces ", s.Produces)
	switch {
	case s.Kind == lang.Cycle:
		return []string{fmt.Sprintf("cycle of at most %d, then %s", s.MaxIterations, map[bool]string{true: "goes on", false: "blocks"}[s.OnExhausted == plan.ExhaustedContinue])}
	case s.Kind == lang.Each:
		return []string{"for each of " + terminal.Count(len(s.Items), "item")}
	case s.Kind == lang.Use:
		return []string{fmt.Sprintf("protocol %q", s.Protocol)}
	case s.Ask != "":
		return []string{clauses("a person is asked: "+terminal.Brief(s.Ask, 60), produces)}
	case s.Emit != "":
		return []string{clauses("bclaw emits the "+string(s.Emit)+where(s.Emit == plan.EmitLatest, " artifact"), produces)}
	case s.Role == "":
		return []string{clauses("bclaw runs "+strings.Join(s.Commands, " and "), where(s.Writes, "keeps the changes"), produces)}
	}
	var lines []string
	for _, slot := range s.Slots {
		may := "cannot change the tree"
		if s.Writes {
			may = "writes " + cmp.Or(strings.Join(slot.Scope, " "), "anywhere in the tree") + where(s.EditsProtected, ", protected files too")
		}
		lines = append(lines, fmt.Sprintf("%s (%s) %s", slot.ID, slot.Agent, may))
	}
	return append(lines, clauses(terminal.Count(s.Attempts, "attempt")+" of "+short(s.Timeout), produces,
		where(s.AdvanceWhen == plan.AdvanceAny && len(s.Slots) > 1, "the first to settle wins"), where(s.Effects != plan.EffectsNone, string(s.Effects)+" effects")))
}

func reach(sandbox bool, writable []string) string {
	if !sandbox {
		return "no sandbox: it can write whatever you can"
	}
	return after("may also write ", strings.Join(writable, " "))
}

func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = terminal.ShellWord(arg)
	}
	return strings.Join(words, " ")
}

func clauses(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func after(lead, text string) string { return where(text != "", lead+text) }

func where(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// short writes 1h0m0s as 1h.
func short(d plan.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func figure(n *big.Int) string {
	digits := n.String()
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// span rounds a long time up to whole days.
func span(seconds *big.Int) string {
	const day = 24 * 60 * 60
	if seconds.Cmp(big.NewInt(4*day)) <= 0 {
		return short(plan.Duration(time.Duration(seconds.Int64()) * time.Second))
	}
	days := new(big.Int).Add(seconds, big.NewInt(day-1))
	return figure(days.Quo(days, big.NewInt(day))) + " days"
}
