package compiler

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bclaw/lang"
)

// overlappingScopes warns of slots that write at the same time and claim the same file.
func (c *checker) overlappingScopes(s *subject) {
	writes := map[string]bool{}
	for st, work := range s.rolePhases() {
		if st.Phase.Writes {
			writes[work.Role] = true
		}
	}
	type claim struct {
		slot, glob string
		at         place
		patterns   [][]string
	}
	for role := range writes {
		var earlier []claim
		for i, slot := range s.plan.Roles[role] {
			others := earlier
			for j, glob := range slot.Scope {
				at := s.slotSite(role, i).item("scope", j)
				if fault, _ := misformed(lang.Glob, glob); fault != "" || at.unknown {
					continue
				}
				own := claim{slot.ID, glob, at, alternatives(glob)}
				earlier = append(earlier, own)
				if k := slices.IndexFunc(others, func(other claim) bool { return anyOverlap(own.patterns, other.patterns) }); k >= 0 {
					c.fault(lang.OverlappingScope, at, "slots %q and %q may change the same files: %q overlaps %q", slot.ID, others[k].slot, glob, others[k].glob).
						Hintf("on a conflict the later slot's turn is run again: keep the scopes apart").Note(others[k].at.Range, "the other scope is here")
				}
			}
		}
	}
}

// alternatives expands the braces of a valid glob, and splits each pattern into its segments.
func alternatives(glob string) [][]string {
	const most = 64
	var patterns [][]string
	for pending := []string{glob}; len(pending) > 0 && len(patterns) < most; {
		glob, pending = pending[len(pending)-1], pending[:len(pending)-1]
		head, tail, _ := strings.Cut(glob, "}")
		open := strings.LastIndexByte(head, '{')
		if open < 0 || head == glob {
			patterns = append(patterns, strings.Split(glob, "/"))
			continue
		}
		for choice := range strings.SplitSeq(head[open+1:], ",") {
			pending = append(pending, head[:open]+choice+tail)
		}
	}
	return patterns
}

func anyOverlap(as, bs [][]string) bool {
	for _, a := range as {
		if slices.ContainsFunc(bs, func(b []string) bool { return overlap(a, b) }) {
			return true
		}
	}
	return false
}

// overlap reports whether some path matches both patterns.
func overlap(a, b []string) bool {
	// row[j] says whether a[i:] and b[j:] overlap, and below[j] the same of a[i+1:].
	row, below := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == "**" || moreB && b[j] == "**":
				row[j] = moreA && below[j] || moreB && row[j+1]
			case moreA && moreB:
				row[j] = below[j+1] && segmentsOverlap(a[i], b[j])
			default:
				row[j] = !moreA && !moreB
			}
		}
	}
	return row[0]
}

// segmentsOverlap errs toward yes where both have wildcards and one has ? or [].
func segmentsOverlap(a, b string) bool {
	const wild = `*?[]\`
	firstA, firstB := strings.IndexAny(a, wild), strings.IndexAny(b, wild)
	if firstA < 0 {
		return doublestar.MatchUnvalidated(b, a)
	}
	if firstB < 0 {
		return doublestar.MatchUnvalidated(a, b)
	}
	headA, headB := a[:firstA], b[:firstB]
	tailA, tailB := a[strings.LastIndexAny(a, wild)+1:], b[strings.LastIndexAny(b, wild)+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) && (strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}
