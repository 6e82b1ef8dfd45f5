package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

// List writes a line for each loop.
func List(out io.Writer, summaries []loops.Summary) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATUS\tOPENED\tTURNS\tPROTOCOL\tGOAL")
	for _, s := range summaries {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n",
			s.ID, Status(s.Ending), s.OpenedAt.Local().Format("2006-01-02 15:04"), s.Turns, Brief(s.Protocol, 24), Brief(s.Goal, 60))
	}
	return table.Flush()
}

// Show writes what a loop is, the latest decision at each of its gates, and its artifacts.
func Show(out io.Writer, l *loops.Loop) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Goal\t%s\n", Brief(l.Plan.Goal, 400))
	fmt.Fprintf(table, "Plan\tloop %s, protocol %s, %.19s\n", Printable(l.Plan.Loop), Printable(l.Plan.Protocol.Name), l.PlanDigest)
	fmt.Fprintf(table, "Branch\t%s at %.12s, from %.12s\n", l.Branch, l.Tree.Commit, l.Start.Commit)
	fmt.Fprintf(table, "Spent\t%s\n", Spent(l.Spend))
	if !l.Status.Closed() {
		fmt.Fprintf(table, "At\t%s, iteration %d\n", Printable(cmp.Or(l.Current().Name, "the start")), l.Iteration())
	}
	outside, err := l.OutsideTurns()
	if err != nil {
		return err
	}
	for _, seat := range l.Takeable() {
		fmt.Fprintf(table, "Turn\t%s, %s, epoch %d", Printable(seat.Slot), seat.ID, seat.Epoch)
		if l.Decided(seat) {
			fmt.Fprint(table, ", which is closed")
		} else if i := slices.IndexFunc(outside, func(t loops.OutsideTurn) bool { return t.Turn == seat.Turn }); i >= 0 {
			fmt.Fprintf(table, ", outside: %s", outside[i].Progress)
		}
		fmt.Fprintln(table)
	}
	if l.Continues != nil {
		fmt.Fprintf(table, "Continues\t%s\n", l.Continues.Loop)
	}
	if driver := l.Driver(); driver != nil {
		fmt.Fprintf(table, "Driver\t%s\n", driver)
	}
	if err := table.Flush(); err != nil {
		return err
	}

	for i, gate := range l.Gates() {
		if i == 0 {
			fmt.Fprintln(out, "\nGates, as last tested:")
		}
		state := "shut"
		if gate.Passed {
			state = "open"
		}
		fmt.Fprintf(out, "  %s  %s of %s: %s\n", state, gate.Gate, Printable(cmp.Or(gate.Step, "the loop")), Printable(gate.Condition))
		for _, why := range gate.Unmet {
			fmt.Fprintf(out, "          %s\n", Printable(why))
		}
		for _, id := range gate.Accepted {
			fmt.Fprintf(out, "          accepted %s\n", id)
		}
		for _, rejection := range gate.Rejected {
			fmt.Fprintf(out, "          rejected %s: %s\n", rejection.Artifact, rejection.Reason)
		}
	}

	const most = 30
	items := l.Ledger.Items
	if len(items) > most {
		fmt.Fprintf(out, "\nThe last %d of %d artifacts:\n", most, len(items))
	} else if len(items) > 0 {
		fmt.Fprintln(out, "\nArtifacts:")
	}
	for _, item := range items[max(0, len(items)-most):] {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", item.ID, Printable(item.Type), Printable(item.Phase),
			Printable(cmp.Or(item.Slot, string(item.Envelope.Producer))), cmp.Or(string(item.Outcome), Count(item.Body.Size, "byte")))
	}
	notes, err := l.Notes()
	for _, note := range notes[max(0, len(notes)-most):] {
		fmt.Fprintf(table, "  %s\t%s\t\tadded, no evidence\t%s\n", note.ID, Printable(note.Type), Count(note.Body.Size, "byte"))
	}
	return cmp.Or(err, table.Flush())
}

// Spent says what a loop has used.
func Spent(spend engine.Spend) string {
	text := fmt.Sprintf("%s in %s", Count(spend.Turns, "turn"), time.Duration(spend.Wall).Round(100*time.Millisecond))
	figure := func(m engine.Meter, format string) {
		switch unreported := m.Silent + m.Lost; {
		case unreported == 0 && spend.Turns > 0:
			text += fmt.Sprintf(", "+format, m.Reported)
		case unreported < spend.Turns:
			text += fmt.Sprintf(", at least "+format, m.Reported)
		}
	}
	figure(spend.Tokens, "%.0f tokens")
	figure(spend.Cost, "$%.2f")
	return text
}
