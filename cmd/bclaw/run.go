package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/runtime/project"
)

func init() { commands = append(commands, newRunCommand) }

func newRunCommand() *cobra.Command {
	var (
		flags planFlags
		s     session
		after string
	)
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Open a new loop from a plan, and drive it",
		Long: `Run checks a plan, then starts a loop in the current repository and sees it through.
The work arrives on the branch bclaw/ID; your checkout is never touched.

Exit status: 0 completed, 1 invalid plan or failure, 2 wrong usage, 3 blocked,
4 paused, 5 cancelled, 128+n paused by signal n.`,
		Example: "  bclaw run plan.hcl\n  bclaw run plan.hcl --goal 'TestParse fails on CRLF input' --json",
		GroupID: groupLoops,
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return s.run(&flags, args[0], after) },
	}
	flags.register(cmd)
	s.register(cmd)
	s.offerWait()
	cmd.Flags().StringVar(&after, "continue", "", "start from the tree, artifacts and test baseline of the closed loop `ID`")
	return cmd
}

func (s *session) run(flags *planFlags, path, after string) error {
	if err := notEmpty(s.cmd, "continue"); err != nil {
		return err
	}
	compiled, err := flags.compile(s.cmd, path)
	if err != nil {
		return err
	}
	ctx := interruptible(s.cmd.Context())
	p, err := project.Open(ctx, ".")
	if err != nil {
		return orSignal(ctx, err)
	}
	l, leftOut, err := p.Start(ctx, compiled.Plan, compiled.Sources, after)
	if err != nil {
		return orSignal(ctx, err)
	}
	if leftOut {
		fmt.Fprintln(s.cmd.ErrOrStderr(), `note: your uncommitted changes are left out; workspace { from = "working-tree" } takes them in.`)
	}
	return s.drive(ctx, p, l)
}
