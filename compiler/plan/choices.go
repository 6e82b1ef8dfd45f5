package plan

import "time"

// Harness names the way an agent is started and its output read.
type Harness string

// The harnesses.
const (
	HarnessClaude   Harness = "claude"
	HarnessCodex    Harness = "codex"
	HarnessGemini   Harness = "gemini"
	HarnessOpenCode Harness = "opencode"
	HarnessCommand  Harness = "command"
	HarnessExternal Harness = "external"
)

// ReportFormat names the format in which a command lists its tests.
type ReportFormat string

// The report formats.
const (
	ReportGoTest ReportFormat = "go-test"
	ReportJUnit  ReportFormat = "junit"
	ReportTAP    ReportFormat = "tap"
)

// Emit names what the engine itself turns into an artifact.
type Emit string

// What a phase can emit.
const (
	EmitGoal   Emit = "goal"
	EmitDiff   Emit = "diff"
	EmitLatest Emit = "latest"
)

// OnExhausted says what follows a cycle whose exit condition never held.
type OnExhausted string

// The choices for an exhausted cycle.
const (
	ExhaustedBlock    OnExhausted = "block"
	ExhaustedContinue OnExhausted = "continue"
)

// AdvanceWhen says how many of a role's slots must settle before a phase ends.
type AdvanceWhen string

// The choices for ending a phase.
const (
	AdvanceAll AdvanceWhen = "all"
	AdvanceAny AdvanceWhen = "any"
)

// Effects says what a turn does outside its worktree, and so whether it may run again.
type Effects string

// The kinds of effects.
const (
	EffectsNone       Effects = "none"
	EffectsIdempotent Effects = "idempotent"
	EffectsFenced     Effects = "fenced"
	EffectsExternal   Effects = "external"
)

// Duration is stored as text, such as "1m30s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
