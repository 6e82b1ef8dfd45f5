package compiler

import (
	"cmp"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// form is a resolved campaign with the block that it came from.
type form struct {
	*plan.Campaign
	block *lang.Block
	// sound is set if all its values are known, and the rules found no error in them.
	sound bool
}

func (f *form) part(kind lang.Kind) site { return blockSite(f.block.Only(kind)) }

func (r *resolver) campaign(b *lang.Block) {
	f, before := &form{Campaign: campaignOf(b), block: b}, r.errors
	r.forms = append(r.forms, f)
	r.formValues(b)
	r.endpoints(b)
	generator := r.take(lang.Agent, f.GeneratorName)
	if generator == nil {
		r.undeclared(lang.Agent, f.GeneratorName, blockSite(b).at("generator"))
	} else {
		f.Generator = agentOf(generator)
		r.endpoints(generator)
		r.fitGenerator(f, blockSite(generator))
	}
	// The other rules relate values, and would misread one that is missing or wrong.
	if b.Faulty || needsValues(b) || r.errors > before {
		return
	}
	r.checkForm(f)
	f.sound = r.errors == before && generator != nil
}

func campaignOf(b *lang.Block) *plan.Campaign {
	evaluation, run, most := b.Only(lang.Evaluation), b.Only(lang.PerRun), b.Only(lang.Ceilings)
	safety, authority := b.Only(lang.Safety), b.Only(lang.Authority)
	return &plan.Campaign{
		Version: b.Get("version").Int(), Name: b.Name(), Objective: b.Get("objective").String(),
		Revision: b.Get("revision").String(), GeneratorName: b.Get("generator").String(),
		Surface:      surfaceOf(b.Only(lang.Surface)),
		Capabilities: capabilitiesOf(b.Only(lang.Capabilities)),
		Exploration:  plan.TaskSet{Pinned: pinnedOf(b.Only(lang.Exploration), "file")},
		HeldOut:      plan.TaskSet{Pinned: pinnedOf(b.Only(lang.HeldOut), "file")},
		Selection:    selectionOf(b.Only(lang.Selection)),
		Evaluation: plan.Evaluation{
			Adapter: pinnedOf(evaluation, "adapter"), Verifier: evaluation.Get("verifier").Strings(),
			Repetitions: evaluation.Get("repetitions").Int(), Seed: evaluation.Get("seed").String(),
			Order: stanceOf(evaluation, "order"), Workspace: stanceOf(evaluation, "workspace"),
			Editable: evaluation.Get("editable").Strings(), Writable: evaluation.Get("writable").Strings(),
		},
		PerRun: plan.PerRun{
			Timeout: plan.Duration(run.Get("timeout").Duration()), OutputBytes: int64(run.Get("output_bytes").Number()),
			Tokens: int64(run.Get("tokens").Number()), Cost: run.Get("cost").Number(),
		},
		Ceilings: plan.Ceilings{
			Candidates: most.Get("candidates").Int(), Iterations: most.Get("iterations").Int(),
			Invalid: most.Get("invalid_in_a_row").Int(), NonImproving: most.Get("non_improving_in_a_row").Int(),
			Wall: plan.Duration(most.Get("wall").Duration()), Tokens: int64(most.Get("tokens").Number()),
			Cost: most.Get("cost").Number(), Currency: most.Get("currency").String(),
		},
		Safety: plan.Safety{
			Network: stanceOf(safety, "network"), Writes: stanceOf(safety, "writes"), Commands: stanceOf(safety, "commands"),
			Privacy: stanceOf(safety, "privacy"), MustPass: safety.Get("must_pass").Strings(),
		},
		Authority: plan.Authority{
			Approver: stanceOf(authority, "approver"), Gates: authority.Get("gates").Strings(), Always: authority.Get("always").Strings(),
		},
	}
}

func stanceOf(b *lang.Block, attr string) plan.Stance { return plan.Stance(b.Get(attr).String()) }

func pinnedOf(b *lang.Block, attr string) plan.Pinned {
	return plan.Pinned{Path: b.Get(attr).String(), Digest: plan.Digest(b.Get("digest").String())}
}

func surfaceOf(b *lang.Block) plan.Surface {
	s := plan.Surface{Allowed: b.Get("allowed").Strings(), Denied: b.Get("denied").Strings(), Symlinks: stanceOf(b, "symlinks")}
	for _, entry := range b.Get("files").List() {
		s.Files = append(s.Files, plan.Pinned{Path: entry.Key.String(), Digest: plan.Digest(entry.String())})
	}
	slices.SortFunc(s.Files, func(a, b plan.Pinned) int { return cmp.Compare(a.Path, b.Path) })
	return s
}

func capabilitiesOf(b *lang.Block) plan.Capabilities {
	c := plan.Capabilities{Digest: plan.Digest(b.Get("digest").String()), Mutable: b.Get("mutable").Strings()}
	enabled := b.Get("enabled").Strings()
	for _, id := range b.Get("catalogue").Strings() {
		c.Baseline = append(c.Baseline, plan.Capability{ID: id, Enabled: slices.Contains(enabled, id)})
	}
	return c
}

func selectionOf(b *lang.Block) plan.Selection {
	s := plan.Selection{
		Metric: plan.Metric(b.Get("metric").String()), Direction: stanceOf(b, "direction"),
		MinGain: b.Get("min_gain").Number(), MinPairs: b.Get("min_pairs").Int(), Clip: b.Get("clip").Number(),
		Screen: b.Get("screen").Number(), Alpha: b.Get("alpha").Number(), AlphaBudget: b.Get("alpha_budget").Number(),
		Evidence: plan.EvidenceScope(b.Get("evidence").String()),
	}
	for guard := range b.All(lang.Guard) {
		s.Guards = append(s.Guards, plan.Guard{Metric: plan.Metric(guard.Name()), Margin: guard.Get("margin").Number()})
	}
	slices.SortFunc(s.Guards, func(a, b plan.Guard) int { return cmp.Compare(a.Metric, b.Metric) })
	return s
}
