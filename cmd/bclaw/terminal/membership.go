package terminal

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
)

// Membership writes who may write a store, and what a rollout that waits needs next.
func Membership(out io.Writer, a *authority.Authority, pending *authority.Pending) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	guard := func(state string, g *authority.Guard, note func(plan.Writer) string) {
		fmt.Fprintf(table, "%s: rollout %s, epoch %d, for writers from version %d and readers from %d\n", state, Printable(g.Name), g.Epoch, g.MinimumWriterVersion, g.MinimumReaderVersion)
		for _, w := range g.Writers {
			fmt.Fprintf(table, "  %s\t%s\t%s%s\n", Printable(w.ID), w.PublicKey, w.Status, note(w))
		}
	}
	switch {
	case a.Home.Epoch == 0:
		fmt.Fprintln(table, "This repository has no store yet. The first device to write it becomes its home.")
	case a.Active == nil:
		fmt.Fprintf(table, "No rollout is active. The only writer is the store's home, %s.\n", a.Home.Device)
	default:
		homeMayWrite := false
		guard("Active", a.Active, func(w plan.Writer) string {
			if w.PublicKey != a.Home.Device {
				return ""
			}
			homeMayWrite = w.Status == plan.WriterActive
			return ", the store's home"
		})
		if !homeMayWrite {
			fmt.Fprintln(table, "The store's home may no longer write. Next, on an active writer: bclaw adopt")
		}
	}
	if pending == nil {
		return table.Flush()
	}
	guard("Prepared", pending.Guard, func(w plan.Writer) string {
		if slices.Contains(pending.Waiting, w) {
			return ", has not acknowledged"
		}
		return ""
	})
	if len(pending.Waiting) > 0 {
		fmt.Fprintf(table, "Next, on %s: bclaw rollout ack\n", Printable(pending.WaitingFor()))
	} else {
		fmt.Fprintln(table, "Next, on the store's home: bclaw rollout activate")
	}
	return table.Flush()
}
