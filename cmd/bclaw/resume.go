package main

import "github.com/spf13/cobra"

func init() { commands = append(commands, newResumeCommand) }

func newResumeCommand() *cobra.Command {
	var s session
	cmd := &cobra.Command{
		Use:   "resume [ID]",
		Short: "Drive a paused or interrupted loop on",
		Long: `Resume drives an unfinished loop on from its frozen plan; without an ID, the latest.
No settled turn is run again. On a closed loop it only reports. Its exit status is that of run.`,
		Example: "  bclaw resume\n  bclaw resume ID --wait",
		GroupID: groupLoops,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := interruptible(cmd.Context())
			p, id, err := findLoop(ctx, args, true)
			if err != nil {
				return orSignal(ctx, err)
			}
			if p.Store.IsClosed(id) {
				l, err := p.Store.Read(id)
				if err != nil {
					return err
				} else if l.Status.Closed() {
					return s.report(ctx, p, l)
				}
			}
			l, err := p.Resume(id)
			if err != nil {
				return err
			}
			return s.drive(ctx, p, l)
		},
	}
	s.register(cmd)
	s.offerWait()
	return cmd
}
