package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/examples"
	"bclaw/runtime/workspace"
)

func init() { commands = append(commands, newDemoCommand) }

const demoIntroduction = `This demo runs an ordinary plan in a new repository: %s
Its program works out medians, and has a bug that one of its tests shows.

The agent is a script, not a model. It plays a careless one: first it claims success
without fixing anything, then it edits the test, and only then does it fix the bug.

`

func newDemoCommand() *cobra.Command {
	var s session
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch a scripted agent try to cheat, and then fix a real bug",
		Long:    "Demo copies an example into a new temporary repository and runs its plan.hcl.\nIt needs only Go and git: no key, no network and no git identity.",
		Example: "  bclaw demo",
		GroupID: groupLoops,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := exec.LookPath("go"); err != nil {
				return errors.New("the demo's example is a Go program, and go is not on PATH: install Go from https://go.dev/dl")
			}
			dir, err := os.MkdirTemp("", "bclaw-demo-")
			if err != nil {
				return err
			}
			if err = examples.Copy("demo", dir); err == nil {
				err = workspace.Init(cmd.Context(), dir, "Add a median program, with a bug")
			}
			if err != nil {
				return errors.Join(err, os.RemoveAll(dir))
			}
			fmt.Fprintf(cmd.ErrOrStderr(), demoIntroduction, terminal.Printable(dir))
			there := " -C " + terminal.ShellWord(dir)
			s.say = terminal.Commands{Bclaw: howStarted() + there, Git: "git" + there}
			if err := os.Chdir(dir); err != nil {
				return err
			}
			return s.run(&planFlags{}, "plan.hcl", "")
		},
	}
	s.register(cmd)
	return cmd
}

// howStarted returns what to type to start this program again.
func howStarted() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/bclaw"
	}
	return terminal.ShellWord(os.Args[0])
}
