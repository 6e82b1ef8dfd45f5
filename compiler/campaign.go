package compiler

import (
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Inspector holds a form to the repository that dir is in, and fills in its
// tasks. Sources are as in Compiled. The caller supplies it, since the compiler
// knows neither git nor the formats of task sets.
type Inspector func(dir string, form *plan.Campaign, sources []string) []plan.Flaw

// CampaignOptions holds what the command line adds to a form.
type CampaignOptions struct {
	// Name may be empty if the file has one campaign.
	Name string
	Vars map[string]string
	// Inspect is required.
	Inspect Inspector
}

// Form is a campaign that is ready to run.
type Form struct {
	// Campaign is frozen.
	Campaign *plan.Campaign
	// Sources is as in Compiled.
	Sources []string
}

// Campaign compiles a campaign's form from HCL or CUE. Form is nil if any diagnostic is an error.
func Campaign(path string, opts CampaignOptions) (*Form, lang.Diagnostics) {
	a := analyseWith(path, opts.Vars)
	a.requireValues()
	var f *form
	if !a.faults.HasErrors() {
		if f = a.chooseForm(opts.Name); f != nil {
			a.inspect(opts.Inspect, f)
		}
	}
	if a.faults.HasErrors() {
		return nil, a.faults.Sorted()
	}
	f.Freeze()
	return &Form{f.Campaign, sourcePaths(a.sources)}, a.faults.Sorted()
}

func (a *analysis) chooseForm(name string) *form {
	var names []string
	for _, f := range a.forms {
		if f.Name == name || name == "" && len(a.forms) == 1 {
			return f
		}
		names = append(names, f.Name)
	}
	switch {
	case names == nil:
		a.faults.Add(lang.MissingField, a.file, "the file has no campaign").Hintf("add a campaign block; bclaw campaign draft writes one")
	case name == "":
		a.faults.Add(lang.MissingField, a.file, "the file has %d campaigns", len(names)).Hintf("choose one: --campaign takes %s", lang.OneOf(names))
	default:
		a.faults.Add(lang.UnknownReference, a.file, "no campaign is named %q", name).Hintf("--campaign takes %s", lang.OneOf(names))
	}
	return nil
}

// inspect leaves out a form that is not sound by itself, so that a path which leaves the repository is never followed.
func (a *analysis) inspect(inspect Inspector, f *form) {
	if inspect == nil || !f.sound {
		return
	}
	for _, flaw := range inspect(filepath.Dir(lang.RealPath(a.file.Source.Name)), f.Campaign, sourcePaths(a.sources)) {
		a.fault(lang.Code(flaw.Kind), f.place(flaw), "%s", flaw.Message).Hint = flaw.Hint
	}
}

func (f *form) place(flaw plan.Flaw) place {
	at := blockSite(f.block)
	if flaw.Block != "" {
		at = f.part(lang.Kind(flaw.Block))
	}
	items := at.value(flaw.Attr).List()
	i := slices.IndexFunc(items, func(item *lang.Value) bool {
		return item.Key.String() == flaw.Key || item.Key == nil && item.String() == flaw.Key
	})
	switch {
	case i < 0 || flaw.Key == "":
		return at.at(flaw.Attr)
	case items[i].Key != nil && flaw.Kind != plan.FlawUnpinned:
		return at.key(items[i])
	}
	return at.place(items[i])
}
