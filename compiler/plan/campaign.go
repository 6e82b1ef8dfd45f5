package plan

import "slices"

// Campaign is the strict form of a bounded search for better prompts and
// settings. Nothing in it is inferred, and its digest is what a person confirms.
type Campaign struct {
	Version int    `json:"format_version"`
	Digest  Digest `json:"digest,omitzero"`
	Name    string `json:"name"`
	// Objective is untrusted prose for the generator. It authorises nothing.
	Objective string `json:"objective"`
	// Revision is the full id of the commit that holds the mutable files, the task sets and the adapter.
	Revision      string       `json:"revision"`
	GeneratorName string       `json:"generator_name"`
	Generator     Agent        `json:"generator"`
	Surface       Surface      `json:"surface"`
	Capabilities  Capabilities `json:"capabilities"`
	Exploration   TaskSet      `json:"exploration"`
	HeldOut       TaskSet      `json:"held_out"`
	Evaluation    Evaluation   `json:"evaluation"`
	Selection     Selection    `json:"selection"`
	PerRun        PerRun       `json:"per_run"`
	Ceilings      Ceilings     `json:"ceilings"`
	Safety        Safety       `json:"safety"`
	Authority     Authority    `json:"authority"`
}

// Freeze stamps c with its digest. Nothing changes c afterwards.
func (c *Campaign) Freeze() {
	c.Digest = ""
	c.Digest = DigestOf(c)
}

// Pinned is a file, by its path from the repository's top and the digest of its bytes at the form's revision.
type Pinned struct {
	Path   string `json:"path"`
	Digest Digest `json:"digest"`
}

// Absent stands for the digest of a mutable file that a candidate may create.
const Absent Digest = "absent"

// Surface says which files a candidate may change. Denied wins over Allowed.
type Surface struct {
	Allowed  []string `json:"allowed"`
	Denied   []string `json:"denied"`
	Symlinks Stance   `json:"symlinks"`
	// Files is sorted by path.
	Files []Pinned `json:"files"`
}

// Capability is one switch of the harness.
type Capability struct {
	ID      string `json:"id"`
	Enabled bool   `json:"enabled"`
}

// Capabilities holds the baseline's whole catalogue, in order, and the ids that a candidate may switch.
type Capabilities struct {
	Baseline []Capability `json:"baseline"`
	Digest   Digest       `json:"digest"`
	Mutable  []string     `json:"mutable"`
}

// TaskSet is a committed set of tasks.
type TaskSet struct {
	Pinned
	// Tasks is read from the file, in its order.
	Tasks []Task `json:"tasks"`
}

// Task names one task. Its digest covers what it asks, so that a new id or verifier does not make it a fresh task.
type Task struct {
	ID     string `json:"id"`
	Digest Digest `json:"digest"`
}

// Has reports whether the set holds a task with that id.
func (s TaskSet) Has(id string) bool {
	return slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.ID == id })
}

// Evaluation says how a candidate is measured: each task and repetition once in each of two arms.
type Evaluation struct {
	Adapter Pinned `json:"adapter"`
	// Verifier holds globs for the files on which the verdicts depend.
	Verifier    []string `json:"verifier"`
	Repetitions int      `json:"repetitions"`
	Seed        string   `json:"seed"`
	Order       Stance   `json:"order"`
	Workspace   Stance   `json:"workspace"`
	// Editable paths start at the top of the tasks' source. Writable ones are absolute, or start with "~/".
	Editable []string `json:"editable,omitempty"`
	Writable []string `json:"writable,omitempty"`
}

// Runs returns how many times the adapter runs to compare one candidate with the baseline.
func (c *Campaign) Runs(set TaskSet) int { return 2 * len(set.Tasks) * c.Evaluation.Repetitions }

// PerRun bounds one run of the adapter or the generator.
type PerRun struct {
	Timeout     Duration `json:"timeout"`
	OutputBytes int64    `json:"output_bytes"`
	// Tokens and Cost are set aside before a run, and charged for one that reports none.
	Tokens int64   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// Ceilings bound the whole campaign.
type Ceilings struct {
	Candidates int `json:"candidates"`
	Iterations int `json:"iterations"`
	// Wall is running time, without the waits for a person.
	Wall         Duration `json:"wall"`
	Tokens       int64    `json:"tokens"`
	Cost         float64  `json:"cost"`
	Currency     string   `json:"currency"`
	Invalid      int      `json:"invalid_in_a_row"`
	NonImproving int      `json:"non_improving_in_a_row"`
}

// Batch returns the most candidates that one iteration may return: an even share of the ceiling.
func (c Ceilings) Batch() int { return (c.Candidates + c.Iterations - 1) / c.Iterations }

// Safety holds the rules that no gain makes up for.
type Safety struct {
	Network  Stance `json:"network"`
	Writes   Stance `json:"writes"`
	Commands Stance `json:"commands"`
	Privacy  Stance `json:"privacy"`
	// MustPass names tasks, of either set, that a candidate may never fail.
	MustPass []string `json:"must_pass"`
}

// Authority says who decides, and what.
type Authority struct {
	Approver Stance   `json:"approver"`
	Gates    []string `json:"gates"`
	Always   []string `json:"always"`
}

// Flaw is a fault in a form that it takes the repository to see.
type Flaw struct {
	Kind FlawKind
	// Block, Attr and Key say where the form has it. Block is empty for the campaign's own attributes.
	// Key is that of a map's entry, or a list's item.
	Block, Attr, Key string
	Message, Hint    string
}

// FlawKind is the code of a flaw's diagnostic.
type FlawKind string

// The kinds of flaw.
const (
	FlawUnpinned    FlawKind = "unpinned-input"
	FlawSurface     FlawKind = "unsafe-surface"
	FlawOverlap     FlawKind = "overlapping-tasks"
	FlawNeverAccept FlawKind = "never-accepts"
	FlawValue       FlawKind = "invalid-value"
)
