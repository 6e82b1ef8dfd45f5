// Package eval runs tasks through an adapter, has a verifier judge each try, and writes the report.
//
// New checks an Experiment and fixes its schedule; Plan.Run carries it out. Each settled observation
// is in a journal before the next starts, so running the same experiment again goes on where it stopped.
package eval

import (
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/store"
)

// DefaultSeed is Cairnkeep's, so that both evaluators give a task the same seed.
const DefaultSeed = "cairn-eval-v1"

// Kind says what the arms differ in.
type Kind string

// The kinds.
const (
	TwoPass       Kind = "two_pass"
	Ablation      Kind = "ablation"
	WithCandidate Kind = "skill_candidate"
)

// Scope says what a report is evidence of. It is declared, never inferred.
type Scope string

// Offline evidence shows only that the machinery works.
const (
	Offline Scope = "offline-framework"
	Live    Scope = "live-evaluation"
)

// Experiment is all that decides what is measured. Its paths are absolute, or from the current folder.
type Experiment struct {
	Kind    Kind
	Scope   Scope
	Tasks   *wire.TaskSet
	Adapter *wire.Adapter
	// Arms holds the baseline, the treatment, or both in that order.
	Arms []Arm
	// Passes holds run1, run2, or both in that order. Notes are carried only with both.
	Passes      []wire.Pass
	Repetitions int
	Seed        string
	// Interleave runs the tasks in seeded order, and the arms of each side by side, in seeded order too.
	Interleave bool
	// Label tells apart experiments that are otherwise the same, so that each is observed afresh.
	Label string
	// Limits lowers every task's own. Zero leaves one as it is.
	Limits wire.Limits

	// Hidden paths cannot be read by any of an observation's programs, and are left out of source/.
	Hidden []string
	// Unseen task sets are hidden, and so are their verifiers from the adapter.
	Unseen []*wire.TaskSet
	// VerifierFiles are more files or folders of the source that only prepare and verify get.
	VerifierFiles []string
	// VerifierGlobs are the same, from the source's top. One may match nothing.
	VerifierGlobs []string
	// Editable files are the adapter's to change, although a verify command runs them.
	Editable []string
	// EditableNames are the same, from the source's top.
	EditableNames []string
	// Writable paths are what the programs may write besides the observation's folder.
	Writable []string
	// Infer takes a task set and an adapter that were written for Cairnkeep as they are: see Plan's Subjects, Scratch
	// and Unverifiable. A script that neither the source, prepare nor the checkout has is then the adapter's to write.
	Infer bool
}

// Arm is one configuration to observe.
type Arm struct {
	ID wire.Arm
	// Files are written over source/ after prepare. Their paths are from its top.
	Files Files
	// Capabilities is the full snapshot; nil means the default catalogue, all on.
	Capabilities wire.Capabilities
}

// Files maps slash-separated paths to their whole content.
type Files map[string][]byte

// Digest covers every path and content.
func (f Files) Digest() plan.Digest {
	sums := map[string]plan.Digest{}
	for name, content := range f {
		sums[name] = plan.Sum(content)
	}
	return plan.DigestOf(sums)
}

// Options say how a plan is run. None of them changes what is measured.
type Options struct {
	// Output is the folder that gets EXPERIMENT_ID/, with the journal and report.json.
	Output string
	// Jobs is how many observations run at once; 0 means 1.
	Jobs int
	// Keys seal the journal. The zero value means this device's.
	Keys store.Keys
	// Version is bclaw's, for the report.
	Version string
	// Observe gets each settled observation once, starting with those that earlier runs settled.
	Observe func(Observation, Progress)
	// Admit is asked before each launch. Once it says no, those that are running finish, and the report is partial.
	// It and Observe are called from Run's own goroutine.
	Admit func(Progress) bool
}

// Progress counts observations.
type Progress struct {
	Total, Settled, Running int
	// Earlier is how many of them an earlier run settled.
	Earlier int
	// Lost counts launches that a kill or a signal cut short. What they spent is unknown.
	Lost int
}

// Outcome is how a run ended.
type Outcome struct {
	Progress
	// Observations are the settled ones, in schedule order.
	Observations []Observation
	Report       *Report
	// ReportPath is absolute, and ReportDigest is of that file's bytes.
	ReportPath   string
	ReportDigest plan.Digest
}

// Final reports whether the whole schedule is settled.
func (o *Outcome) Final() bool { return o.Settled == o.Total }
