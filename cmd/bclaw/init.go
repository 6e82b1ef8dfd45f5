package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/scaffold"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/compiler/plan"
	"bclaw/runtime/harness"
	"bclaw/runtime/process"
	"bclaw/runtime/workspace"
)

func init() { commands = append(commands, newInitCommand) }

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first plan for this project",
		Long: `Init writes a plan into the current folder, from what the project's files say of its tests
(Go, Node, Python, Rust or Make) and from the agent CLIs on PATH. It runs neither, and overwrites nothing.

Protocols: ` + strings.Join(compiler.BuiltinProtocols(), ", ") + ".",
		Example: "  bclaw init\n  bclaw init --protocol tdd --eject",
		GroupID: groupPlans,
		Args:    cobra.NoArgs,
	}
	cue := cmd.Flags().Bool("cue", false, "write plan.cue in place of plan.hcl")
	protocol := cmd.Flags().String("protocol", scaffold.DefaultProtocol(), "use the built-in protocol `NAME`")
	eject := cmd.Flags().Bool("eject", false, "copy the protocol and its prompts into .bclaw/protocols, to edit")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		p := scaffold.Plan{CUE: *cue, Harness: firstHarness()}
		if p.Protocol, err = scaffold.LoadProtocol(*protocol); err != nil {
			return usageError{err}
		}
		var committed bool
		if p.Project, committed, err = detectProject(cmd.Context()); err != nil {
			return err
		}
		var ejected []scaffold.File
		if *eject {
			ejected = p.Protocol.Eject()
			p.Import = ejected[0].Name
		}
		files := append([]scaffold.File{p.File()}, ejected...)
		if err := scaffold.Create(files); err != nil {
			return err
		}
		describeInit(cmd.OutOrStdout(), p, files, committed)
		return nil
	}
	return cmd
}

func installed(program string) bool {
	_, err := process.LookPath(program, ".", os.Environ())
	return err == nil
}

func firstHarness() plan.Harness {
	for _, cli := range harness.CLIs() {
		if installed(cli.Program) {
			return cli.Harness
		}
	}
	return plan.HarnessCommand
}

// detectProject goes by the files in HEAD, which are all that a loop will see. Only if they
// show no tests does it go by the checkout.
func detectProject(ctx context.Context) (_ scaffold.Project, committed bool, err error) {
	repo, err := workspace.Open(ctx, ".")
	if err != nil {
		return scaffold.Project{}, false, err
	}
	dir, err := repo.Folder(ctx, ".")
	if err != nil {
		return scaffold.Project{}, false, err
	}
	seen := scaffold.Repository{FS: os.DirFS(repo.Top), Installed: installed}
	if seen.Files, err = repo.CommittedFiles(ctx); err != nil {
		return scaffold.Project{}, false, err
	}
	found, committed := seen.Detect(dir), len(seen.Files) > 0
	if found.Tests.Argv != nil {
		return found, true, nil
	}
	seen.Files, err = repo.CheckoutFiles(ctx)
	if inCheckout := seen.Detect(dir); inCheckout.Tests.Argv != nil {
		return inCheckout, false, err
	}
	return found, committed, err
}

func describeInit(out io.Writer, p scaffold.Plan, files []scaffold.File, committed bool) {
	say := func(format string, args ...any) { fmt.Fprintln(out, terminal.Printable(fmt.Sprintf(format, args...))) }
	for _, file := range files {
		say("Wrote %s", file.Name)
	}
	say("  project   %s", placed(&p.Project))
	var todo []string
	if !committed {
		todo = append(todo, "Commit the project's files: a loop starts from HEAD.")
	}
	if argv := p.Project.Tests.Argv; len(p.Protocol.Commands) > 0 && argv == nil {
		todo = append(todo, "No test command was found: put yours in place of "+scaffold.NoTests+".")
	} else if len(p.Protocol.Commands) > 0 {
		say("  tests     %s", strings.Join(argv, " "))
		if p.Project.Remark != "" {
			say("            %s", p.Project.Remark)
		}
		for _, other := range p.Project.Others[:min(5, len(p.Project.Others))] {
			say("  also here %s", placed(other))
		}
		if len(p.Project.Others) > 0 {
			todo = append(todo, "Only that command's tests count. To work on another project here, add its tests, or run init in its folder.")
		}
	}
	if p.Harness == plan.HarnessCommand {
		todo = append(todo, "No agent CLI is on PATH ('bclaw doctor' lists them): name one, or put a program in place of "+scaffold.NoAgent+".")
	} else {
		say("  agent     %s", p.Harness)
	}
	say("  protocol  %s", p.Protocol.Name)
	fmt.Fprintln(out, "\nNext:")
	for _, step := range append(todo, "bclaw run "+p.Name()+` --goal "what to achieve"`) {
		say("  %s", step)
	}
}

func placed(p *scaffold.Project) string {
	kind := cmp.Or(p.Kind, "not recognised")
	if p.Workspace.Dir == "." {
		return kind
	}
	return kind + ", in " + p.Workspace.Dir
}
