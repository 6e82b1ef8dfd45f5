package report

import (
	"slices"
	"strings"
)

// Silence says why a package or a file reported no test. Tests that are written
// before their code do not build on the baseline, and this is all that is known of them.
type Silence string

const (
	// unbuilt has tests, and failed before any of them ran. blocked failed too, and may have none.
	unbuilt Silence = "unbuilt"
	blocked Silence = "blocked"
	// hollow ended well without running a test, and unmatched said that the command selects none of its tests.
	hollow    Silence = "hollow"
	unmatched Silence = "unmatched"
)

func (b *builder) silent(unit string, why Silence) {
	if b.Silent == nil {
		b.Silent = map[string]Silence{}
	}
	unit = steady(tidy(unit))
	b.hold(1, len(unit))
	b.Silent[unit] = why
}

// StillSilent returns the packages and files whose tests could not run on the baseline, and of which none passes now.
func (r *Report) StillSilent(baseline *Report) (units []string) {
	if baseline == nil || len(baseline.Silent) == 0 {
		return nil
	}
	heard := map[string]bool{}
	for name, status := range r.Tests {
		for i := range name {
			if status != Skipped && (name[i] == '.' || strings.HasPrefix(name[i:], nested)) && baseline.Silent[name[:i]] != "" {
				heard[name[:i]] = true
			}
		}
	}
	for unit, was := range baseline.Silent {
		now := r.Silent[unit]
		if was == unbuilt && now == "" && !heard[unit] || (was == unbuilt || was == blocked) && now == hollow {
			units = append(units, unit)
		}
	}
	slices.Sort(units)
	return units
}
