package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/campaign/eval"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/process"
	"bclaw/runtime/tree"
)

func init() { commands = append(commands, newEvalCommand) }

const evalInputs = "--task-set tasks.json --adapter adapter.json"

func newEvalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Measure an agent on a set of tasks, with an independent verifier",
		Long: `Eval gives each task of a set to an adapter, in a fresh and confined copy of the source, and has the
task's verifier judge the work. It reads Cairnkeep's task sets and adapters, and writes its reports.`,
		Example: "  bclaw eval validate " + evalInputs + "\n  bclaw eval run " + evalInputs + " --output results",
		GroupID: groupLoops,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newEvalRunCommand(), newEvalAblateCommand(), newEvalValidateCommand(), newEvalAdapterCommand())
	return cmd
}

const evalEndings = `
It writes DIR/EXPERIMENT_ID/report.json. The same command goes on after a stop or a kill, and repeats
no observation that was settled.

Exit status: 0 the report is final, whatever the tasks' results; 1 bad input or failure; 2 wrong usage;
128+n stopped by signal n, with a partial report.`

func newEvalRunCommand() *cobra.Command {
	return new(evalFlags).runner(&cobra.Command{
		Use:     "run --task-set FILE --adapter FILE --output DIR",
		Short:   "Try every task twice, the second time with the notes of the first",
		Long:    "Run tries every task twice, the second time with the notes that the adapter left the first time." + evalEndings,
		Example: "  bclaw eval run " + evalInputs + " --output results --repetitions 3",
	})
}

func newEvalAblateCommand() *cobra.Command {
	var f evalFlags
	cmd := f.runner(&cobra.Command{
		Use:     "ablate --disable ID --task-set FILE --adapter FILE --output DIR",
		Short:   "Compare all capabilities with all but one",
		Long:    "Ablate is run with two arms: one with every capability on, and one with a capability off." + evalEndings,
		Example: "  bclaw eval ablate --disable memory.search " + evalInputs + " --output results",
	})
	cmd.Flags().StringVar(&f.disable, "disable", "", "the capability `ID` that the treatment lacks")
	return cmd
}

func newEvalValidateCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:     "validate --task-set FILE --adapter FILE",
		Short:   "Check a task set and an adapter, and run nothing",
		Long:    "Validate checks all that run or ablate would before it starts, and takes the same flags. It writes nothing.",
		Example: "  bclaw eval validate " + evalInputs + " --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := f.plan(cmd.Context(), cmd)
			if err == nil {
				err = p.Unverifiable()
			}
			if err != nil {
				return err
			}
			if f.json {
				return writeJSON(cmd.OutOrStdout(), f.validated(p))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Valid. %s\n", f.introduction(p))
			return err
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.disable, "disable", "", "check the ablation of the capability `ID`")
	return cmd
}

// evalFlags describe an experiment.
type evalFlags struct {
	eval.Experiment
	taskSet, adapter, output, disable, scope string
	jobs                                     int
	json                                     bool
}

// Each job has rules against every other's folder.
const maxJobs = 256

func (f *evalFlags) register(cmd *cobra.Command) {
	cmd.Args = cobra.NoArgs
	flags := cmd.Flags()
	flags.StringVar(&f.taskSet, "task-set", "", "the task set's JSON `FILE`")
	flags.StringVar(&f.adapter, "adapter", "", "the adapter's JSON `FILE`")
	flags.StringVar(&f.output, "output", "", "the `DIR` that gets a folder for the experiment")
	flags.IntVar(&f.Repetitions, "repetitions", 1, "make each observation `N` times")
	flags.StringVar(&f.Seed, "seed", eval.DefaultSeed, "the text from which each task's seed derives")
	flags.IntVar(&f.jobs, "jobs", 0, "run `N` observations at once (default: one for each CPU, up to 4)")
	flags.StringVar(&f.scope, "evidence-scope", string(eval.Offline), fmt.Sprintf("declare %s if the adapter calls a real model", eval.Live))
	flags.StringVar(&f.Label, "label", "", "a `NAME` that makes a new experiment of the same inputs")
	flags.StringArrayVar(&f.Hidden, "hide", nil, "a `PATH` that no program may read; repeat it for more")
	flags.StringArrayVar(&f.VerifierFiles, "verifier-file", nil, "a `PATH` in the source that only prepare and verify get")
	flags.StringArrayVar(&f.Editable, "editable", nil, "a `PATH` in the source that is the adapter's work, although verify runs it")
	flags.StringArrayVar(&f.Writable, "writable", nil, "a `PATH` outside the observation's folder that programs may write")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
}

// check finds the faults of the command line itself.
func (f *evalFlags) check(cmd *cobra.Command) error {
	required := []string{"task-set", "adapter"}
	if cmd.Name() != "validate" {
		required = append(required, "output")
	}
	if cmd.Name() == "ablate" || cmd.Flags().Changed("disable") {
		required = append(required, "disable")
	}
	for _, name := range append(required, "seed") {
		if cmd.Flag(name).Value.String() == "" {
			return fmt.Errorf("--%s needs a value", name)
		}
	}
	if !cmd.Flags().Changed("jobs") {
		f.jobs = min(runtime.NumCPU(), 4)
	}
	switch f.Scope = eval.Scope(f.scope); {
	case f.jobs < 1 || f.jobs > maxJobs:
		return fmt.Errorf("--jobs takes 1 to %d", maxJobs)
	case f.Repetitions < 1 || f.Repetitions > eval.MaxRepetitions:
		return fmt.Errorf("--repetitions takes 1 to %d", eval.MaxRepetitions)
	case f.Scope != eval.Offline && f.Scope != eval.Live:
		return fmt.Errorf("--evidence-scope takes %s or %s", eval.Offline, eval.Live)
	}
	f.Kind, f.Arms, f.Passes = eval.TwoPass, []eval.Arm{{ID: wire.Baseline}}, []wire.Pass{wire.Run1, wire.Run2}
	if f.disable == "" {
		return nil
	}
	capabilities, known := wire.DefaultCapabilities().Without(f.disable)
	if !known {
		var ids []string
		for _, c := range capabilities {
			ids = append(ids, c.ID)
		}
		return fmt.Errorf("there is no capability %q: --disable takes %s", f.disable, strings.Join(ids, ", "))
	}
	f.Kind, f.Arms = eval.Ablation, append(f.Arms, eval.Arm{ID: wire.Treatment, Capabilities: capabilities})
	return nil
}

func (f *evalFlags) plan(ctx context.Context, cmd *cobra.Command) (_ *eval.Plan, err error) {
	if err := f.check(cmd); err != nil {
		return nil, usageError{err}
	}
	var faults [2]error
	f.Tasks, faults[0] = wire.LoadTaskSet(f.taskSet)
	f.Adapter, faults[1] = wire.LoadAdapter(f.adapter)
	if err := errors.Join(faults[:]...); err != nil {
		return nil, err
	}
	f.Infer = true
	return eval.New(ctx, f.Experiment)
}

func (f *evalFlags) introduction(p *eval.Plan) string {
	text := fmt.Sprintf("Experiment %s: %s, %s.", p.ID, terminal.Count(len(f.Tasks.Tasks), "task"), terminal.Count(p.Size(), "observation"))
	tell := func(format string, paths []string) {
		if len(paths) > 0 {
			text += "\n" + fmt.Sprintf(format, terminal.Printable(tree.List(paths)))
		}
	}
	tell("Kept from the adapter, as the verifier's: %s. If one is the task's own file, name it with --editable.", p.Withheld())
	tell("The adapter's to change, as its task asks for it: %s. If one is a verifier, name it with --verifier-file.", p.Subjects())
	tell("Open to every program, as the environment names it: %s. To close one, name it with --hide.", p.Scratch())
	tell("Run from the checkout, and not as the revision has it: %s.", p.Drifted())
	if err := p.Unverifiable(); err != nil {
		text += "\nwarning: a task will have no verdict: " + terminal.Printable(err.Error())
	}
	return text
}

func (f *evalFlags) runner(cmd *cobra.Command) *cobra.Command {
	f.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, progress := interruptible(cmd.Context()), cmd.ErrOrStderr()
		p, err := f.plan(ctx, cmd)
		if err != nil {
			return orSignal(ctx, err)
		}
		fmt.Fprintln(progress, f.introduction(p))
		if !process.CanConfine() {
			fmt.Fprintln(progress, "note: this system has no Landlock, so the adapter can read and write wherever you can.")
		}
		outcome, err := p.Run(ctx, eval.Options{Output: f.output, Jobs: f.jobs, Version: version(), Observe: narrateEval(progress)})
		if err != nil {
			return err
		}
		human := cmd.OutOrStdout()
		if f.json {
			if err := writeJSON(human, summaryOf(outcome)); err != nil {
				return err
			}
			human = progress
		}
		if tellOutcome(human, outcome); !outcome.Final() {
			return orSignal(ctx, exitPaused)
		}
		return nil
	}
	return cmd
}
