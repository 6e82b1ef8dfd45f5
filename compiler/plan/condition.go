package plan

import (
	"iter"
	"strconv"
	"strings"
)

// Condition has exactly one of All, Any, Not and Test.
type Condition struct {
	All  []*Condition `json:"all,omitempty"`
	Any  []*Condition `json:"any,omitempty"`
	Not  *Condition   `json:"not,omitzero"`
	Test *Test        `json:"test,omitzero"`
}

// Test is one call in a condition. Only the fields that its predicate takes are set.
type Test struct {
	Is      Predicate `json:"is"`
	Command string    `json:"command,omitzero"`
	Role    string    `json:"role,omitzero"`
	Type    string    `json:"type,omitzero"`
	Step    string    `json:"step,omitzero"`
	// N is 0 in a reviewer_green that needs every slot.
	N         int  `json:"n,omitzero"`
	WholeLoop bool `json:"whole_loop,omitzero"`
}

// Predicate names what a test asks.
type Predicate string

// The predicates, with the fields of Test that each takes. Brackets mark optional ones.
const (
	CommandGreen     Predicate = "command_green"         // Command
	CommandRed       Predicate = "command_red"           // Command
	ReviewerGreen    Predicate = "reviewer_green"        // Role [N]
	Approved         Predicate = "approved"              // Step
	TreeChanged      Predicate = "tree_changed"          //
	ArtifactProduced Predicate = "artifact_produced"     // Type [Step]
	MinArtifacts     Predicate = "min_artifacts_by_type" // Type N [WholeLoop]
	NoNewArtifacts   Predicate = "no_new_artifacts"      // Type
	CriticSignal     Predicate = "critic_signal"         // [Step]
	MinIterations    Predicate = "min_iterations"        // Step N
	PhaseReached     Predicate = "phase_reached"         // Step
)

// Right is what a policy must grant for evidence to count toward the
// predicate. It is empty for those that read the engine's own state.
func (p Predicate) Right() Right {
	switch p {
	case CommandGreen, CommandRed:
		return RightCommandGreen
	case ReviewerGreen:
		return RightReviewerGreen
	case Approved:
		return RightApproved
	case ArtifactProduced, MinArtifacts, CriticSignal:
		return RightArtifact
	default:
		return ""
	}
}

// Vouches reports whether the test, when it holds, is a proof of the current tree.
func (t Test) Vouches() bool {
	return t.Is == CommandGreen || t.Is == ReviewerGreen || t.Is == Approved
}

// Parts yields c and every condition inside it, from left to right. A nil condition has none.
func (c *Condition) Parts() iter.Seq[*Condition] {
	return func(yield func(*Condition) bool) { c.walk(yield) }
}

func (c *Condition) walk(yield func(*Condition) bool) bool {
	if c == nil {
		return true
	}
	if !yield(c) {
		return false
	}
	for _, operands := range [][]*Condition{c.All, c.Any} {
		for _, operand := range operands {
			if !operand.walk(yield) {
				return false
			}
		}
	}
	return c.Not.walk(yield)
}

// Tests yields the tests among the parts of c.
func (c *Condition) Tests() iter.Seq[Test] {
	return func(yield func(Test) bool) {
		c.walk(func(part *Condition) bool { return part.Test == nil || yield(*part.Test) })
	}
}

// String writes the condition as a plan would. A nil one is empty.
func (c *Condition) String() string {
	switch {
	case c == nil:
		return ""
	case c.Test != nil:
		return c.Test.String()
	case c.Not != nil:
		return "!" + c.Not.operand()
	case c.All != nil:
		return join(c.All, " && ")
	default:
		return join(c.Any, " || ")
	}
}

func (c *Condition) operand() string {
	if c.All != nil || c.Any != nil {
		return "(" + c.String() + ")"
	}
	return c.String()
}

func join(parts []*Condition, operator string) string {
	written := make([]string, len(parts))
	for i, part := range parts {
		written[i] = part.operand()
	}
	return strings.Join(written, operator)
}

// String writes the test as a plan would.
func (t Test) String() string {
	var args []string
	for _, name := range []string{t.Command, t.Role, t.Type, t.Step} {
		if name != "" {
			args = append(args, strconv.Quote(name))
		}
	}
	if t.N != 0 {
		args = append(args, strconv.Itoa(t.N))
	}
	if t.WholeLoop {
		args = append(args, `"loop"`)
	}
	return string(t.Is) + "(" + strings.Join(args, ", ") + ")"
}
