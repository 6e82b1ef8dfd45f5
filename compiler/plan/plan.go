// Package plan defines what the compiler hands to the runtime, which sees nothing else of it.
// A plan has a digest and never changes, and every default is already filled in.
package plan

import (
	"maps"
	"slices"
)

// Plan is one loop with everything it names resolved.
type Plan struct {
	Version  int      `json:"format_version"`
	Digest   Digest   `json:"digest,omitzero"`
	Loop     string   `json:"loop"`
	Goal     string   `json:"goal"`
	Protocol Protocol `json:"protocol"`
	// Roles holds each role's slots in the order they were declared.
	Roles  map[string][]Slot `json:"roles,omitempty"`
	Agents map[string]Agent  `json:"agents,omitempty"`
	// Bindings maps each command name that the protocol uses to keys of Commands.
	Bindings     map[string][]string `json:"bindings,omitempty"`
	Commands     map[string]Command  `json:"commands,omitempty"`
	Policy       Policy              `json:"policy"`
	ShadowPolicy *Policy             `json:"shadow_policy,omitzero"`
	Budget       Budget              `json:"budget,omitzero"`
	Workspace    Workspace           `json:"workspace"`
	// Memory maps each category that a phase can see to globs from the
	// repository's top. The key AnyCategory stands for the default folder,
	// whose categories are only known at run time.
	Memory map[string][]string `json:"memory,omitempty"`
}

const (
	// AnyCategory in a phase's context selects all project memory.
	AnyCategory = "*"
	// MemoryDir holds CATEGORY.md and CATEGORY/*.md unless a plan says otherwise.
	MemoryDir = ".bclaw/memory"
)

// Slot is one seat of a role. Its ID is the role's name, or role.N when the role has several.
type Slot struct {
	ID     string   `json:"id"`
	Agent  string   `json:"agent"`
	Prompt string   `json:"prompt,omitzero"`
	Scope  []string `json:"scope,omitempty"`
}

// Program is what agents and commands have in common: how to start a child and what it may write.
type Program struct {
	Argv     []string          `json:"argv,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Writable []string          `json:"writable,omitempty"`
	Sandbox  bool              `json:"sandbox"`
}

// Agent is a program that takes turns.
type Agent struct {
	Program
	Harness Harness  `json:"harness"`
	Model   string   `json:"model,omitzero"`
	Args    []string `json:"args,omitempty"`
}

// Command is a program that the engine runs on a sealed tree.
type Command struct {
	Program
	Timeout    Duration     `json:"timeout"`
	Report     ReportFormat `json:"report,omitzero"`
	ReportFile string       `json:"report_file,omitzero"`
	MinTests   int          `json:"min_tests"`
	Protect    []string     `json:"protect,omitempty"`
}

// Budget holds totals for the whole loop. Zero means no limit.
type Budget struct {
	Turns   int      `json:"turns,omitzero"`
	Wall    Duration `json:"wall,omitzero"`
	Tokens  int64    `json:"tokens,omitzero"`
	CostUSD float64  `json:"cost_usd,omitzero"`
}

// Workspace says where a loop starts and how each worktree is made ready.
type Workspace struct {
	// From is a revision, FromIndex or FromWorkingTree.
	From string `json:"from"`
	// DiffBase is a revision; empty means the merge base with the default branch.
	DiffBase    string     `json:"diff_base,omitzero"`
	Dir         string     `json:"dir,omitzero"`
	Copy        []string   `json:"copy,omitempty"`
	Setup       [][]string `json:"setup,omitempty"`
	SetupInputs []string   `json:"setup_inputs,omitempty"`
}

// Starting points that are not revisions.
const (
	FromIndex       = "index"
	FromWorkingTree = "working-tree"
)

// Slot finds a slot by its ID.
func (p *Plan) Slot(id string) (Slot, bool) {
	for _, role := range slices.Sorted(maps.Keys(p.Roles)) {
		for _, slot := range p.Roles[role] {
			if slot.ID == id {
				return slot, true
			}
		}
	}
	return Slot{}, false
}
