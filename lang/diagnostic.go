package lang

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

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

// Diagnostic is one fault.
type Diagnostic struct {
	Code     Code
	Severity Severity
	Message  string
	Range    Range
	// Hint says what to do about it.
	Hint string
	// Meant is the right spelling, if the hint suggests one.
	Meant string
	Notes []Note
	// Trace is the run that shows the fault, if it takes a run to show it.
	Trace []TraceStep
}

// Note points at another place that bears on a fault.
type Note struct {
	Message string
	Range   Range
}

// TraceStep says what happens at one step of a run.
type TraceStep struct {
	Step string
	Note
}

// Hintf sets the hint.
func (d *Diagnostic) Hintf(format string, args ...any) *Diagnostic {
	d.Hint, d.Meant = fmt.Sprintf(format, args...), ""
	return d
}

// Note adds a note, unless there is no place to point at.
func (d *Diagnostic) Note(at Range, message string) *Diagnostic {
	if !at.IsWhole() {
		d.Notes = append(d.Notes, Note{message, at})
	}
	return d
}

// Suggest makes the hint a spelling, if there is one.
func (d *Diagnostic) Suggest(spelling string) *Diagnostic {
	if spelling != "" {
		d.Hintf("did you mean %q?", spelling).Meant = spelling
	}
	return d
}

// Diagnostics is a list of faults.
type Diagnostics []*Diagnostic

// Add appends a fault and returns it, for a hint or a note to be added.
func (ds *Diagnostics) Add(code Code, at Range, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Code: code, Severity: code.Severity(), Range: at, Message: maskSecrets(fmt.Sprintf(format, args...))}
	*ds = append(*ds, d)
	return d
}

// Errors leaves out the warnings.
func (ds Diagnostics) Errors() Diagnostics {
	return slices.DeleteFunc(slices.Clone(ds), func(d *Diagnostic) bool { return d.Severity != Error })
}

// HasErrors reports whether any fault is an error.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d *Diagnostic) bool { return d.Severity == Error })
}

// Sorted orders the faults by file and position, and drops repeats.
func (ds Diagnostics) Sorted() Diagnostics {
	compare := func(a, b *Diagnostic) int {
		return cmp.Or(
			strings.Compare(a.Range.Source.Name, b.Range.Source.Name), cmp.Compare(a.Range.Start, b.Range.Start),
			cmp.Compare(a.Code, b.Code), strings.Compare(a.Message, b.Message))
	}
	sorted := slices.SortedStableFunc(slices.Values(ds), compare)
	return slices.CompactFunc(sorted, func(a, b *Diagnostic) bool { return compare(a, b) == 0 })
}

// Spelling returns the candidate of which name is most likely a misspelling, or "".
// It gives up once the list is long, as a search for every fault would take quadratic time.
func (ds Diagnostics) Spelling(name string, candidates iter.Seq[string]) string {
	if len(ds) > 100 {
		return ""
	}
	return nearest(name, candidates)
}

func nearest(name string, candidates iter.Seq[string]) string {
	const longest = 100
	if len(name) > longest {
		return ""
	}
	letters := []rune(strings.ToLower(name))
	allowed := min(len(letters)/2, max(2, len(letters)/4))
	best := ""
	for candidate := range candidates {
		if len(candidate) > longest || candidate == name {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.Distance(string(letters), lower, nil)
		// Two letters swapped are one slip.
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values(letters)), slices.Sorted(slices.Values([]rune(lower)))) {
			distance = 1
		}
		if distance < allowed || distance == allowed && (best == "" || candidate < best) {
			best, allowed = candidate, distance
		}
	}
	return best
}

// OneOf lists alternatives for a message.
func OneOf(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = fmt.Sprintf("%q", word)
	}
	if last := len(quoted) - 1; last > 0 {
		return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
	}
	return strings.Join(quoted, "")
}
