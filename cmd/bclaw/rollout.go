package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/project"
)

func init() { commands = append(commands, newRolloutCommand) }

func newRolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Say which devices may write this repository's loops",
		Long: `A rollout block lists the devices that may be the home of this repository's loops.
Prepare it, have each active writer ack it, and activate it. Until one is active, any device can adopt the loops.`,
		Example: "  bclaw rollout prepare rollout.hcl\n  bclaw rollout ack\n  bclaw rollout activate",
		GroupID: groupStore,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var vars varsFlag
	prepare := rolloutStep("prepare FILE", "Fix the file's next rollout, for its writers to acknowledge", 1, func(cmd *cobra.Command, p *project.Project, args []string) error {
		rollouts, faults := compiler.Rollouts(args[0], vars)
		if rollouts == nil {
			return refuse(cmd, faults)
		}
		if err := p.Claim(); err != nil {
			return err
		}
		return p.Store.Prepare(rollouts)
	})
	vars.register(prepare)
	cmd.AddCommand(
		&cobra.Command{Use: "key", Short: "Print this device's public key, for a writer block", Example: "  bclaw rollout key", Args: cobra.NoArgs, RunE: printKey},
		prepare,
		rolloutStep("ack", "Acknowledge the prepared rollout, as this device", 0, func(_ *cobra.Command, p *project.Project, _ []string) error {
			key, err := p.Key()
			if err != nil {
				return err
			}
			return p.Store.Ack(key)
		}),
		rolloutStep("activate", "Put the prepared rollout in force, once every active writer has acknowledged it", 0, func(_ *cobra.Command, p *project.Project, _ []string) error {
			if err := p.Claim(); err != nil {
				return err
			}
			return p.Store.Activate()
		}),
		rolloutStep("status", "Check and show the membership", 0, func(*cobra.Command, *project.Project, []string) error { return nil }),
	)
	return cmd
}

func printKey(cmd *cobra.Command, _ []string) error {
	device, err := authority.ThisDevice()
	if err != nil {
		return err
	}
	key, err := device.Key()
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), key.Public())
	}
	return err
}

// membershipJSON is what each step of a rollout prints with --json.
type membershipJSON struct {
	Home    plan.PublicKey     `json:"home"`
	Version int                `json:"version"`
	Active  *authority.Guard   `json:"active"`
	Pending *authority.Pending `json:"pending"`
}

// rolloutStep makes a command that does something, and then shows where the membership stands.
func rolloutStep(use, short string, arguments int, do func(*cobra.Command, *project.Project, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Example: "  bclaw rollout " + strings.Replace(use, "FILE", "rollout.hcl", 1), Args: cobra.ExactArgs(arguments)}
	asJSON := jsonFlag(cmd, "print the membership as one JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := project.Open(cmd.Context(), ".")
		if err == nil {
			err = do(cmd, p, args)
		}
		if err == nil {
			p, err = project.Open(cmd.Context(), ".")
		}
		if err != nil {
			return err
		}
		pending, err := p.Store.Pending()
		switch {
		case err != nil:
			return err
		case *asJSON:
			return writeJSON(cmd.OutOrStdout(), membershipJSON{p.Store.Home.Device, authority.Version, p.Store.Active, pending})
		}
		return terminal.Membership(cmd.OutOrStdout(), p.Store.Authority, pending)
	}
	return cmd
}
