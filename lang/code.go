package lang

// Code names a kind of fault.
type Code string

// The errors.
const (
	Syntax              Code = "syntax"
	UnknownField        Code = "unknown-field"
	MissingField        Code = "missing-field"
	InvalidValue        Code = "invalid-value"
	DuplicateName       Code = "duplicate-name"
	UnknownReference    Code = "unknown-reference"
	ImportCycle         Code = "import-cycle"
	LimitExceeded       Code = "limit-exceeded"
	UnboundedCycle      Code = "unbounded-cycle"
	UnsafeRetry         Code = "unsafe-retry"
	UnboundRole         Code = "unbound-role"
	UnboundCommand      Code = "unbound-command"
	UnenforceableBudget Code = "unenforceable-budget"
	ForgeableRight      Code = "forgeable-right"
	UngrantedRight      Code = "ungranted-right"
	InvalidRollout      Code = "invalid-rollout"
	SecretInPlan        Code = "secret-in-plan"
)

// The errors that take a run to show.
const (
	UnverifiedSuccess      Code = "unverified-success"
	StaleEvidence          Code = "stale-evidence"
	SelfApproval           Code = "self-approval"
	UnsatisfiableCondition Code = "unsatisfiable-condition"
	UnreachablePhase       Code = "unreachable-phase"
)

// The errors of a campaign's form.
const (
	UnpinnedInput    Code = "unpinned-input"
	UnsafeSurface    Code = "unsafe-surface"
	OverlappingTasks Code = "overlapping-tasks"
	NeverAccepts     Code = "never-accepts"
)

// The warnings.
const (
	UnguardedCommand   Code = "unguarded-command"
	UnreadResult       Code = "unread-result"
	OverlappingScope   Code = "overlapping-scope"
	UnusedDeclaration  Code = "unused-declaration"
	InsufficientBudget Code = "insufficient-budget"
	UnprovedProtocol   Code = "unproved-protocol"
)

// Severity says whether a fault stops a plan from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Severity is the same for every fault of a kind.
func (c Code) Severity() Severity {
	switch c {
	case UnguardedCommand, UnreadResult, OverlappingScope, UnusedDeclaration, InsufficientBudget, UnprovedProtocol:
		return Warning
	default:
		return Error
	}
}
