package campaign

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/patch"
	"bclaw/runtime/campaign/stats"
	"bclaw/runtime/store"
	"bclaw/runtime/tree"
)

// Proposal is the one unit that the apply gate approves. Its digest is that of its canonical JSON.
type Proposal struct {
	Version   int         `json:"format_version"`
	ID        string      `json:"proposal_id"`
	Form      plan.Digest `json:"form_digest"`
	Revision  string      `json:"source_revision"`
	Baseline  plan.Digest `json:"baseline_digest"`
	Candidate plan.Digest `json:"candidate_digest"`

	Rationale     Rationale        `json:"rationale"`
	Changes       []patch.Change   `json:"prompt_change"`
	Capabilities  CapabilityChange `json:"capability_change"`
	Safety        []SafetyFinding  `json:"safety_findings"`
	Preconditions Preconditions    `json:"apply_preconditions"`
	Rollback      RollbackPlan     `json:"rollback"`
}

// Rationale is the exploration's evidence. Its report is named by its digest, and nothing is copied from a run.
type Rationale struct {
	Rule     plan.Selection  `json:"rule"`
	Finding  control.Finding `json:"finding"`
	Interval *stats.Interval `json:"interval,omitzero"`
	Warnings []string        `json:"warnings"`
}

// SafetyFinding says how one rule that no gain makes up for was held. A proposal exists only if all were.
type SafetyFinding struct {
	Gate    string `json:"gate"`
	Finding string `json:"finding"`
}

// Preconditions hold with each change's pre-image digest and mode.
type Preconditions struct {
	// Checkout is the digest of the checkout's real path, which keeps the path itself out of the bundle.
	Checkout plan.Digest `json:"checkout"`
	// Head is where the checkout was when this was proposed. The form may have been committed since its revision.
	Head tree.Commit `json:"head"`
	// Approval is the gate that must be open for this proposal's digest.
	Approval control.Gate `json:"approval"`
}

// RollbackPlan says how the proposal is taken out again.
type RollbackPlan struct {
	// Backups holds by path the name, among the campaign's blobs, of each original as git has it. The applier's ledger names its exact bytes.
	Backups map[string]plan.Digest `json:"backups"`
	// Created files are the proposal's own, and are removed.
	Created  []string `json:"created"`
	ManualIf string   `json:"manual_resolution_if"`
}

// Bundle reads the campaign's proposal.
func (c *Campaign) Bundle() (*Proposal, error) { return get[Proposal](c, c.Proposal) }

func (c *Campaign) propose(ctx context.Context, trial control.Trial) (control.Input, error) {
	proposal, err := c.assemble(ctx, trial)
	if err == nil {
		// The candidate is frozen now, so what a generator sees later cannot reach it.
		err = c.home.checkUnseen(c.Form)
	}
	if err != nil {
		flawed, err := asFlaw(err)
		return control.Proposed{Flaw: flawed}, err
	}
	digest, err := put(c, proposal)
	return control.Proposed{Digest: digest}, err
}

// assemble builds the bundle from the form, the store and the repository, and checks each part against its source.
func (c *Campaign) assemble(ctx context.Context, trial control.Trial) (*Proposal, error) {
	form, found := c.Form, trial.Explored.Finding
	p, err := c.readmit(ctx)
	if err != nil {
		return nil, err
	}
	candidate, err := c.Candidate(trial.Digest)
	if err != nil {
		return nil, err
	}
	if err := c.checkReport(found.Report); err != nil {
		return nil, err
	}
	switches := map[string]bool{}
	for _, one := range candidate.Capabilities.After {
		switches[one.ID] = one.Enabled
	}
	capabilities, err := switchTo(form, switches)
	if err != nil || capabilities.BeforeDigest != form.Capabilities.Digest || plan.DigestOf(capabilities) != plan.DigestOf(candidate.Capabilities) {
		return nil, flaw("its capabilities are not a change that the form allows")
	}
	here, err := c.here(ctx)
	if err != nil {
		return nil, err
	}
	rollback := RollbackPlan{Backups: map[string]plan.Digest{}, ManualIf: "a file is missing, or its bytes or permissions are not those that were applied"}
	for _, change := range candidate.Changes {
		declared := func(file plan.Pinned) bool { return file.Path == change.Path && preImage(file) == change.Before }
		if !slices.ContainsFunc(form.Surface.Files, declared) || change.Mode != p.modes[change.Path] {
			return nil, flaw("it changes a file that the form does not list as mutable")
		}
		if change.Before == "" {
			rollback.Created = append(rollback.Created, change.Path)
		} else {
			rollback.Backups[change.Path] = change.Before
		}
	}
	return &Proposal{
		Version: store.Version, ID: fmt.Sprintf("%s/candidate-%d", c.ID, trial.Number), Form: form.Digest, Revision: form.Revision,
		Baseline: plan.DigestOf([]plan.Digest{p.files.Digest(), capabilities.BeforeDigest}), Candidate: trial.Digest,
		Rationale: c.rationale(found), Changes: candidate.Changes, Capabilities: capabilities, Safety: safetyFindings(form, found),
		Preconditions: here, Rollback: rollback,
	}, nil
}

func (c *Campaign) here(ctx context.Context) (Preconditions, error) {
	head, err := c.home.Repo.Revision(ctx, "HEAD")
	if err != nil {
		return Preconditions{}, err
	}
	top, err := filepath.EvalSymlinks(c.home.Repo.Top)
	return Preconditions{plan.Sum([]byte(top)), head.Commit, control.GateApply}, err
}

// Report returns the path of the report with that digest, or "".
func (c *Campaign) Report(digest plan.Digest) string {
	for _, path := range c.inExperiments("report.json") {
		if data, err := os.ReadFile(path); err == nil && plan.Sum(data) == digest {
			return path
		}
	}
	return ""
}

func (c *Campaign) checkReport(digest plan.Digest) error {
	if c.Report(digest) == "" {
		return flaw(fmt.Sprintf("the report %s is missing, or was changed", digest))
	}
	return nil
}

func (c *Campaign) rationale(found control.Finding) Rationale {
	r := Rationale{Rule: c.Form.Selection, Finding: found}
	if interval, exists := found.Primary.Interval(); exists {
		r.Interval = &interval
	}
	warn := func(applies bool, format string, args ...any) {
		if applies {
			r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(true, "this candidate was picked on these very results, so its gain is likely overstated: only the held-out test can accept it")
	warn(found.Scope == plan.ScopeOffline, "the evidence is %s: it says nothing about a real agent", found.Scope)
	warn(found.Primary.Missing > 0, "%d pairs are missing, and were given the worst values", found.Primary.Missing)
	warn(found.Spend.UnreportedTokens > 0, "%d runs reported no tokens, and were charged their allowance", found.Spend.UnreportedTokens)
	warn(found.Spend.UnreportedCost > 0, "%d runs reported no cost, and were charged their allowance", found.Spend.UnreportedCost)
	return r
}

func safetyFindings(form *plan.Campaign, found control.Finding) []SafetyFinding {
	writes := "the kernel confined every run's writes, and no run changed the verifier"
	if form.Safety.Writes != plan.WritesConfined {
		writes = "the form allows unconfined writes; no run changed the verifier"
	}
	held := 0
	for _, task := range found.Tasks {
		if slices.Contains(form.Safety.MustPass, task.Task) {
			held++
		}
	}
	return []SafetyFinding{
		{"network", "the form declares it " + string(form.Safety.Network) + ", and it was not watched"},
		{"writes", writes},
		{"commands", "bclaw started only the generator, the adapter and the tasks' own commands"},
		{"privacy", "the diff adds no credential that bclaw knows, by value or by shape"},
		{"regression", fmt.Sprintf("none; guards held: %d, exploration tasks that must pass and did: %d", len(found.Guards), held)},
	}
}
