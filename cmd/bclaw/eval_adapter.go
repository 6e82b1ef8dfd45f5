package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/shipped"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

func newEvalAdapterCommand() *cobra.Command {
	var a planAdapter
	cmd := &cobra.Command{
		Use:   "adapter FILE",
		Short: "Do one task of an evaluation with a plan's loop or agent",
		Long: `Adapter is for an adapter file to name as its command. It reads one request, runs a loop of the plan with
the task's input as its goal, leaves the work in source/ and prints one result. With --agent, that agent
gets one writing turn instead. A relative FILE is found from the top of the task's source.`,
		Example: "  bclaw eval adapter plan.hcl --agent coder < request.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.answer(interruptible(cmd.Context()), cmd, args[0])
			return errors.Join(writeJSON(cmd.OutOrStdout(), result), err)
		},
	}
	cmd.Flags().StringVar(&a.loop, "loop", "", "the loop, if the plan has several")
	cmd.Flags().StringVar(&a.agent, "agent", "", "run this agent alone")
	cmd.MarkFlagsMutuallyExclusive("loop", "agent")
	a.vars.register(cmd)
	return cmd
}

type planAdapter struct {
	planFlags
	agent string
}

func (a *planAdapter) answer(ctx context.Context, cmd *cobra.Command, file string) (wire.Result, error) {
	request, job, err := enterSource(cmd.InOrStdin())
	if err != nil {
		return shipped.Failure("invalid_request"), err
	}
	if a.goal = request.Input; a.agent != "" {
		if file, err = oneTurnPlan(file, a.agent); err != nil {
			return shipped.Failure("invalid_plan"), err
		}
		defer func() { _ = os.Remove(file) }()
		a.loop = oneTurn
	}
	compiled, err := a.compile(cmd, file)
	if err != nil {
		return shipped.Failure("invalid_plan"), err
	}
	job.Plan, job.Sources = compiled.Plan, compiled.Sources
	job.Narrate = func(l *loops.Loop) func(engine.Event) {
		narrator := terminal.NewNarrator(cmd.ErrOrStderr(), l)
		return narrator.Tell
	}
	return job.Do(ctx)
}

// enterSource reads a request, and changes to the top of its source.
func enterSource(in io.Reader) (request wire.Request, job shipped.Job, err error) {
	data, err := io.ReadAll(in)
	if err == nil {
		request, err = wire.ParseRequest(data)
	}
	if err != nil {
		return request, job, fmt.Errorf("%w\nThis command is for 'bclaw eval run' to start: name it in an adapter file", err)
	}
	top, dir, _ := strings.Cut(request.WorkspacePath, "/")
	// The work is written over this folder, which must never be the checkout of whoever tries the command by hand.
	if top != "source" {
		return request, job, errors.New("the request's workspace_path is not in source/: let 'bclaw eval run' make the request")
	}
	if job.Source, err = filepath.Abs(top); err == nil {
		job.Dir, err = dir, os.Chdir(job.Source)
	}
	return request, job, err
}

const (
	oneTurn       = "bclaw-eval-turn"
	oneTurnSource = `imports = [%[2]s]
protocol %[1]q {
  unverified = "the task's verifier judges the work"
  phase "task" {
    role   = "agent"
    writes = true
  }
}
loop %[1]q {
  protocol = %[1]q
  slot "agent" { agent = %[3]s }
  workspace { copy = ["*"] }
}
`
)

// oneTurnPlan writes a plan that gives one of a file's agents a single turn, with all that prepare made.
func oneTurnPlan(file, agent string) (string, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	f, err := os.CreateTemp("", "agent-*.hcl")
	if err != nil {
		return "", err
	}
	literal := func(text string) string {
		return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(string(plan.Canonical(text)))
	}
	if file, err = filepath.Rel(filepath.Dir(f.Name()), file); err == nil {
		_, err = fmt.Fprintf(f, oneTurnSource, oneTurn, literal(filepath.ToSlash(file)), literal(agent))
	}
	return f.Name(), errors.Join(err, f.Close())
}
