package forecast

import (
	"fmt"
	"strings"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Claim is something that the checker proved, or did not. Code is that of the fault which it concerns.
type Claim struct {
	Code    lang.Code `json:"code"`
	Message string    `json:"message"`
}

// claims leaves out the proofs that hold of a loop only because it has nothing that they are about.
func claims(p *plan.Plan, warnings lang.Diagnostics) (proved, open []Claim) {
	var proofs []string
	tests := map[plan.Predicate]bool{}
	for _, proof := range p.Protocol.Proofs() {
		proofs, tests[proof.Is] = append(proofs, proof.String()), true
	}
	writes := plan.Writes(p.Protocol.Steps)

	proved = []Claim{{lang.UnboundedCycle, "Every run ends."}}
	switch {
	case !writes:
		proved = append(proved, Claim{lang.UnverifiedSuccess, "No phase can change the tree."})
	case p.Protocol.Unverified != "":
		open = append(open, Claim{lang.UnverifiedSuccess, fmt.Sprintf("It may complete with a change that nothing vouches for: unverified = %q.", p.Protocol.Unverified)})
	case proofs != nil:
		proved = append(proved, Claim{lang.UnverifiedSuccess, "A change completes only if its final tree has " + strings.Join(proofs, " or ") + "."})
	}
	if writes && tests[plan.CommandGreen] {
		proved = append(proved, Claim{lang.StaleEvidence, "No run completes with a pass that a later change has made stale."})
	}
	if writes && tests[plan.ReviewerGreen] {
		proved = append(proved, Claim{lang.SelfApproval, "No review rests on the role that wrote last."})
	}
	proved = append(proved, Claim{lang.ForgeableRight, fmt.Sprintf("Under policy %q, no agent's word counts as a command's pass.", p.Policy.Name)})
	for _, warning := range warnings {
		open = append(open, Claim{warning.Code, diagnostics.Location(warning.Range) + ": " + warning.Message})
	}
	return proved, open
}
