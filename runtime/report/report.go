// Package report reads what test runners say: which tests passed, which failed,
// and which ran before but no longer do.
package report

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Status is the outcome of one test.
type Status string

// The outcomes. A test that is marked to-do, or expected to fail, is Skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Report is what one run of a test command reported.
type Report struct {
	// Tests has a stable name for each test: "package.Test/sub" in Go, elsewhere
	// "suite > class > test", with " #2" after a second test of the same name.
	Tests map[string]Status
	// Problems are the failures that belong to no test, such as a build error or a
	// report that was cut off.
	Problems []string
	// Silent holds the packages and files that reported no test.
	Silent map[string]Silence
}

const nested = " > "

// worsen gives a test a status, unless it has a worse one.
func (r *Report) worsen(name string, status Status) {
	if old := r.Tests[name]; old == "" || old == Passed || status == Failed {
		r.Tests[name] = status
	}
}

// Mask passes every name and problem through mask.
func (r *Report) Mask(mask func(string) string) {
	for name, status := range r.Tests {
		if masked := mask(name); masked != name {
			delete(r.Tests, name)
			r.worsen(masked, status)
		}
	}
	for i, problem := range r.Problems {
		r.Problems[i] = mask(problem)
	}
	for unit, why := range r.Silent {
		if masked := mask(unit); masked != unit {
			delete(r.Silent, unit)
			r.Silent[masked] = why
		}
	}
}

// Passes counts the tests that passed.
func (r *Report) Passes() (n int) {
	for _, status := range r.Tests {
		if status == Passed {
			n++
		}
	}
	return n
}

// Failures returns the names of the tests that failed, sorted. Problems are not among them.
func (r *Report) Failures() (names []string) {
	for name, status := range r.Tests {
		if status == Failed {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// SkippedBeyond returns the skipped tests of which the baseline knows nothing, sorted.
func (r *Report) SkippedBeyond(baseline *Report) (names []string) {
	for name, status := range r.Tests {
		if status == Skipped && baseline.Tests[name] == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *Report) ran(name string) bool { return r.Tests[name] == Passed || r.Tests[name] == Failed }

// Lost returns the tests that ran on the baseline and no longer do, sorted. A
// test whose name changed only in what varies from run to run is not lost, but
// each test of r stands in for one at most.
func (r *Report) Lost(baseline *Report) (vanished, skipped []string) {
	if baseline == nil {
		return nil, nil
	}
	var missing []string
	for name := range baseline.Tests {
		if baseline.ran(name) && !r.ran(name) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	slices.Sort(missing)

	newlyRun, newlySkipped, newSuites := map[string]int{}, map[string]int{}, map[string]bool{}
	for name := range r.Tests {
		switch {
		case r.ran(name) && !baseline.ran(name):
			newlyRun[steady(name)]++
			for i := strings.LastIndex(name, nested); i > 0; i = strings.LastIndex(name[:i], nested) {
				newSuites[name[:i]] = true
			}
		case !r.ran(name) && baseline.Tests[name] != Skipped:
			newlySkipped[steady(name)]++
		}
	}
	for _, name := range missing {
		switch key := steady(name); {
		case newlyRun[key] > 0:
			newlyRun[key]--
		case r.Tests[name] == Skipped:
			skipped = append(skipped, name)
		case newSuites[name]: // it has gained subtests, and is now reported as their suite
		case newlySkipped[key] > 0:
			newlySkipped[key]--
			skipped = append(skipped, name)
		default:
			vanished = append(vanished, name)
		}
	}
	return vanished, skipped
}

var (
	// A repeat's number, a duration, or an address in memory.
	varying = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(` #\d+$|[ _]?\(\d[\d.]* ?[nµum]?s\)|\d[\d.]* ?[nµum]?s\b|0x[0-9a-f]{8,}`)
	})
	// A folder's name may hold spaces, so a path runs to the last slash.
	absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\pL\pN.])/[^>]*/[^/\s]*`) })
)

// steady removes from a name what may differ between two runs of the same test.
func steady(name string) string {
	return absolutePath().ReplaceAllStringFunc(varying().ReplaceAllString(name, ""), func(found string) string {
		if path.Ext(found) == "" { // perhaps the worktree itself
			return "/"
		}
		return "/" + path.Base(found)
	})
}
