package lang

// The kinds of block in a campaign's form.
const (
	Campaign     Kind = "campaign"
	Surface      Kind = "surface"
	Capabilities Kind = "capabilities"
	Exploration  Kind = "exploration"
	HeldOut      Kind = "held_out"
	Evaluation   Kind = "evaluation"
	Selection    Kind = "selection"
	Guard        Kind = "guard"
	PerRun       Kind = "per_run"
	Ceilings     Kind = "ceilings"
	Safety       Kind = "safety"
	Authority    Kind = "authority"
)

var (
	formParts   = []Kind{Surface, Capabilities, Exploration, HeldOut, Evaluation, Selection, PerRun, Ceilings, Safety, Authority}
	metricNames = []string{"pass_rate", "tokens", "cost", "time"}

	taskSetAttrs = strict(
		&AttrSpec{Name: "file", Type: String, Format: Path, Doc: "The task set, from the repository's top."},
		&AttrSpec{Name: "digest", Type: String, Doc: "The file's digest at the revision; check prints it."},
	)
)

// strict makes attributes required: a form infers nothing.
func strict(attrs ...*AttrSpec) []*AttrSpec {
	for _, attr := range attrs {
		attr.Required = true
	}
	return attrs
}

func stance(name, doc string, choices ...string) *AttrSpec {
	return &AttrSpec{Name: name, Type: String, Choices: choices, Doc: doc}
}

var campaignSchema = []*BlockSpec{
	{
		Kind: Campaign, Label: nameLabel, Blocks: formParts, Needs: formParts, Doc: "A bounded search for better prompts and settings.",
		Attrs: strict(
			&AttrSpec{Name: "version", Type: Int, Min: 1, Max: 1, Doc: "The version of the form, which is 1."},
			&AttrSpec{Name: "objective", Type: String, Format: Prose, Doc: "What the generator is to improve."},
			&AttrSpec{Name: "revision", Type: String, Format: Revision, Doc: "The full id of the commit that holds every file that the form names."},
			&AttrSpec{Name: "generator", Type: String, Format: Name, Doc: "The agent that suggests candidates."},
		),
	},
	{
		Kind: Surface, Doc: "The files that a candidate may change.",
		Attrs: strict(
			&AttrSpec{Name: "files", Type: StringMap, Doc: `By path, each file's digest at the revision, or "absent" for a new one.`},
			&AttrSpec{Name: "allowed", Type: Strings, Format: Glob, Doc: "Where those files may be."},
			&AttrSpec{Name: "denied", Type: Strings, Format: Glob, Doc: "Where they may not be, even if that is allowed."},
			stance("symlinks", `What becomes of a path through a symbolic link: "refuse".`, "refuse"),
		),
	},
	{
		Kind: Capabilities, Doc: "The harness's switches, as the baseline has them.",
		Attrs: append(strict(
			&AttrSpec{Name: "enabled", Type: Strings, Format: Name, Doc: "The capabilities that are on, in the catalogue's order."},
			&AttrSpec{Name: "disabled", Type: Strings, Format: Name, Doc: "All the others, in the catalogue's order."},
			&AttrSpec{Name: "mutable", Type: Strings, Format: Name, Doc: "Those that a candidate may switch."},
			&AttrSpec{Name: "digest", Type: String, Doc: "The digest of that configuration; check prints it."},
		), &AttrSpec{Name: "catalogue", Type: Strings, Format: Name, Max: 256, Doc: "Every capability, in order.", Default: list(
			text("memory.write"), text("memory.search"), text("notes.distill"), text("wiki"),
			text("graph"), text("security.audit"), text("route.check"), text("context.explore"),
		)}),
	},
	{Kind: Exploration, Attrs: taskSetAttrs, Doc: "The tasks whose results the generator sees."},
	{Kind: HeldOut, Attrs: taskSetAttrs, Doc: "The tasks of the one test that can accept a candidate."},
	{
		Kind: Evaluation, Doc: "How a candidate is compared with the baseline.",
		Attrs: append(strict(
			&AttrSpec{Name: "adapter", Type: String, Format: Path, Doc: "The adapter's file, from the repository's top."},
			&AttrSpec{Name: "digest", Type: String, Doc: "That file's digest at the revision; check prints it."},
			&AttrSpec{Name: "verifier", Type: Strings, Format: Glob, Doc: "The files on which the tasks' verdicts depend."},
			&AttrSpec{Name: "repetitions", Type: Int, Min: 1, Max: 100, Doc: "Runs of each task in each arm."},
			&AttrSpec{Name: "seed", Type: String, Format: Name, Doc: "Decides the order of the runs, and each one's seed."},
			stance("order", `How the arms take turns: "interleaved".`, "interleaved"),
			stance("workspace", `Where each run happens: "fresh", a private copy.`, "fresh"),
		),
			&AttrSpec{Name: "editable", Type: Strings, Format: Path, Doc: "Files of the tasks' source that the adapter may change, although verify runs them."},
			&AttrSpec{Name: "writable", Type: Strings, Format: Name, Doc: "Paths outside the repository that every run may write, such as a build cache."},
		),
	},
	{
		Kind: Selection, Blocks: []Kind{Guard}, Doc: "What a candidate must show.",
		Attrs: append(strict(
			&AttrSpec{Name: "metric", Type: String, Choices: metricNames, Doc: "What is to improve: " + OneOf(metricNames) + "."},
			stance("direction", `Which way is better: "higher" for the pass rate, "lower" for the rest.`, "higher", "lower"),
			&AttrSpec{Name: "min_gain", Type: Number, Doc: "The least gain that counts: 0.05 is five points of pass rate, or 5% saved."},
			&AttrSpec{Name: "min_pairs", Type: Int, Min: 1, Doc: "The fewest complete pairs of runs from which anything is concluded."},
			&AttrSpec{Name: "screen", Type: Number, Doc: "The p-value at which exploration nominates a candidate, such as 0.2."},
			&AttrSpec{Name: "alpha", Type: Number, Doc: "The p-value at which the held-out test accepts it, such as 0.025."},
			&AttrSpec{Name: "alpha_budget", Type: Number, Doc: "The alpha that all campaigns together may spend on a held-out task."},
			stance("evidence", `What the runs are: "live-evaluation", or "offline-framework" if they are scripted.`, "offline-framework", "live-evaluation"),
		), &AttrSpec{Name: "clip", Type: Number, Doc: "The largest ratio that one task counts for; required to test tokens, cost or time."}),
	},
	{
		Kind: Guard, Label: &AttrSpec{Name: "metric", Type: String, Required: true, Choices: metricNames}, Doc: "Another metric, which must be shown not to suffer.",
		Attrs: strict(&AttrSpec{Name: "margin", Type: Number, Doc: "The loss that is tolerated: 0.1 is ten points of pass rate, or 10% more."}),
	},
	{
		Kind: PerRun, Doc: "Limits for one run of the adapter or the generator.",
		Attrs: strict(
			&AttrSpec{Name: "timeout", Type: Duration, Doc: "The time allowed; no task may ask for more."},
			&AttrSpec{Name: "output_bytes", Type: Int, Min: 1, Max: 1 << 24, Doc: "The output allowed; no task may ask for more."},
			&AttrSpec{Name: "tokens", Type: Int, Min: 1, Doc: "Tokens set aside for a run, and charged if it reports none."},
			&AttrSpec{Name: "cost", Type: Number, Doc: "Cost set aside for a run, and charged if it reports none."},
		),
	},
	{
		Kind: Ceilings, Doc: "Totals for the whole campaign.",
		Attrs: strict(
			&AttrSpec{Name: "candidates", Type: Int, Min: 1, Max: 1000, Doc: "The most candidates, valid or not."},
			&AttrSpec{Name: "iterations", Type: Int, Min: 1, Max: 1000, Doc: "The most runs of the generator."},
			&AttrSpec{Name: "invalid_in_a_row", Type: Int, Min: 1, Doc: "Invalid candidates in a row that end the search."},
			&AttrSpec{Name: "non_improving_in_a_row", Type: Int, Min: 1, Doc: "Candidates in a row that fail the screen and end the search."},
			&AttrSpec{Name: "wall", Type: Duration, Doc: "Running time, without the waits for a person."},
			&AttrSpec{Name: "tokens", Type: Int, Min: 1, Doc: "The most tokens, of all runs together."},
			&AttrSpec{Name: "cost", Type: Number, Doc: "The most cost, of all runs together."},
			&AttrSpec{Name: "currency", Type: String, Doc: `The currency of every cost, such as "USD".`},
		),
	},
	{
		Kind: Safety, Doc: "The rules that no gain makes up for.",
		Attrs: strict(
			stance("network", `What runs may reach: "unrestricted", since bclaw cannot limit it.`, "unrestricted"),
			stance("writes", `"confined" runs nothing where the kernel cannot confine it; "unconfined" does.`, "confined", "unconfined"),
			stance("commands", `What bclaw starts: "declared", the generator, the adapter and the tasks' own.`, "declared"),
			stance("privacy", `Where the evidence stays: "local".`, "local"),
			&AttrSpec{Name: "must_pass", Type: Strings, Format: Name, Doc: "The ids of tasks that a candidate may never fail."},
		),
	},
	{
		Kind: Authority, Doc: "Who decides, and what.",
		Attrs: strict(
			stance("approver", `Who opens a gate: "operator", the person at the command line.`, "operator"),
			every("gates", "The approvals, each given by itself", "form", "evaluation", "apply", "confirmation", "rollback"),
			every("always", "What the approver may do at any time", "reject", "cancel", "rollback"),
		),
	},
}

// every declares a list that must name all of its choices.
func every(name, doc string, choices ...string) *AttrSpec {
	quoted := list()
	for _, choice := range choices {
		quoted.Items = append(quoted.Items, text(choice))
	}
	return &AttrSpec{Name: name, Type: Strings, Choices: choices, Doc: doc + ": " + quoted.cueLiteral() + "."}
}
