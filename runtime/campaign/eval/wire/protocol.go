package wire

// Arm is one side of a comparison.
type Arm string

// The arms.
const (
	Baseline  Arm = "baseline"
	Treatment Arm = "treatment"
)

// Pass tells the first try at a task from the second, which gets the notes of the first.
type Pass string

// The passes.
const (
	Run1 Pass = "run1"
	Run2 Pass = "run2"
)

// Request is all that an adapter is told. Its paths are from the adapter's folder.
// Adapters refuse any other set of keys, and some read them in this order.
type Request struct {
	Version          int     `json:"schema_version"`
	ExperimentID     string  `json:"experiment_id"`
	TaskID           string  `json:"task_id"`
	Arm              Arm     `json:"arm"`
	Repetition       int     `json:"repetition"`
	Pass             Pass    `json:"pass"`
	WorkspacePath    string  `json:"workspace_path"`
	NotesPath        *string `json:"notes_path"`
	Input            string  `json:"input"`
	Limits           Limits  `json:"limits"`
	Seed             string  `json:"seed"`
	CapabilityDigest string  `json:"expected_capability_digest"`
	OutputPath       string  `json:"output_path"`
}

// ParseRequest reads what an adapter finds on its standard input.
func ParseRequest(data []byte) (Request, error) {
	n := parse("the request", data)
	n.top("experiment_id", "task_id", "arm", "repetition", "pass", "workspace_path", "notes_path", "input", "limits", "seed",
		"expected_capability_digest", "output_path")
	r := Request{
		Version: Version, ExperimentID: n.get("experiment_id").str(identifier), TaskID: n.get("task_id").str(identifier),
		Arm: oneOf(n.get("arm"), Baseline, Treatment), Repetition: int(n.get("repetition").count()), Pass: oneOf(n.get("pass"), Run1, Run2),
		WorkspacePath: n.get("workspace_path").str(localPath), Input: n.get("input").str(prose(0, 1<<20)), Limits: readLimits(n.get("limits")),
		Seed: n.get("seed").str(prose(1, 256)), CapabilityDigest: n.get("expected_capability_digest").str(hexDigest),
		OutputPath: n.get("output_path").str(localPath),
	}
	if notes := n.get("notes_path"); notes.kind != 'n' {
		r.NotesPath = new(notes.str(localPath))
	}
	return r, n.doc.fault
}

// Status is an adapter's word on its own run. It says nothing of whether the task was done.
type Status string

// The statuses.
const (
	Completed    Status = "completed"
	AdapterError Status = "adapter_error"
)

// Result is what an adapter prints. A nil figure was not reported, which is not the same as zero.
type Result struct {
	Version          int        `json:"schema_version"`
	Status           Status     `json:"status"`
	ErrorCode        string     `json:"error_code,omitzero"`
	Turns            *Turns     `json:"turns,omitzero"`
	Usage            Usage      `json:"usage,omitzero"`
	Cost             *Cost      `json:"cost,omitzero"`
	Harness          *Component `json:"harness,omitzero"`
	Adapter          *Component `json:"adapter,omitzero"`
	Model            *Model     `json:"model,omitzero"`
	CapabilityDigest string     `json:"observed_capability_digest,omitzero"`
	TrajectoryRef    string     `json:"trajectory_ref,omitzero"`
	ArtifactRefs     []string   `json:"artifact_refs,omitzero"`
}

// Turns is a count, with the name of what was counted.
type Turns struct {
	Value     int64  `json:"value"`
	Semantics string `json:"semantics"`
}

// Usage counts tokens.
type Usage struct {
	Input      *int64 `json:"input_tokens,omitzero"`
	Output     *int64 `json:"output_tokens,omitzero"`
	Reasoning  *int64 `json:"reasoning_tokens,omitzero"`
	CacheRead  *int64 `json:"cache_read_tokens,omitzero"`
	CacheWrite *int64 `json:"cache_write_tokens,omitzero"`
	Total      *int64 `json:"total_tokens,omitzero"`
}

// Cost is money spent.
type Cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

// Component names a program.
type Component struct {
	ID      string `json:"id"`
	Version string `json:"version,omitzero"`
}

// Model names a model.
type Model struct {
	ID       string `json:"id"`
	ConfigID string `json:"config_id,omitzero"`
}

// ParseResult reads an adapter's standard output.
func ParseResult(data []byte) (*Result, error) {
	n := parse("the adapter's output", data)
	n.top("status", "error_code", "turns", "usage", "cost", "harness", "adapter", "model", "observed_capability_digest",
		"trajectory_ref", "artifact_refs")
	r := &Result{
		Version: Version, Status: oneOf(n.get("status"), Completed, AdapterError), ErrorCode: optional(n.get("error_code"), code.read),
		Turns: optional(n.get("turns"), readTurns), Usage: optional(n.get("usage"), readUsage), Cost: optional(n.get("cost"), readCost),
		Harness: optional(n.get("harness"), readComponent), Adapter: optional(n.get("adapter"), readComponent),
		Model:            optional(n.get("model"), readModel),
		CapabilityDigest: optional(n.get("observed_capability_digest"), hexDigest.read),
		TrajectoryRef:    optional(n.get("trajectory_ref"), reference.read),
		ArtifactRefs:     optional(n.get("artifact_refs"), func(n *node) []string { return list(n, 0, 10000, reference.read) }),
	}
	if n.doc.fault != nil {
		return nil, n.doc.fault
	}
	return r, nil
}

func readTurns(n *node) *Turns {
	n.object("value", "semantics")
	return &Turns{n.get("value").count(), n.get("semantics").str(identifier)}
}

func readUsage(n *node) Usage {
	n.object("input_tokens", "output_tokens", "reasoning_tokens", "cache_read_tokens", "cache_write_tokens", "total_tokens")
	tokens := func(kind string) *int64 {
		return optional(n.get(kind+"_tokens"), func(n *node) *int64 { return new(n.count()) })
	}
	return Usage{tokens("input"), tokens("output"), tokens("reasoning"), tokens("cache_read"), tokens("cache_write"), tokens("total")}
}

func readCost(n *node) *Cost {
	n.object("amount", "currency")
	// The upper bound keeps every sum finite.
	amount := n.get("amount").number("an amount from 0 to 1e15", func(v float64) bool { return v >= 0 && v <= 1e15 })
	return &Cost{amount, n.get("currency").str(currency)}
}

func readComponent(n *node) *Component {
	n.object("id", "version")
	return &Component{n.get("id").str(identifier), optional(n.get("version"), prose(1, 128).read)}
}

func readModel(n *node) *Model {
	n.object("id", "config_id")
	return &Model{n.get("id").str(identifier), optional(n.get("config_id"), identifier.read)}
}
