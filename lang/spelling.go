package lang

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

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

// Respelling returns the edit that takes the fault's suggestion. There is none
// where the misspelt name is computed, since the place then shows another word.
func (d *Diagnostic) Respelling() (word Range, text string, ok bool) {
	if d.Meant == "" || d.Range.IsWhole() || Escaped(d.Meant) != d.Meant {
		return word, "", false
	}
	written := d.Range.Text()
	name := strings.Trim(written, `#\"`)
	word = d.Range
	word.Start += strings.Index(written, name)
	word.End = word.Start + len(name)
	if root, symbol, dotted := strings.Cut(name, "."); dotted && name == written && symbolRoots[root] != "" {
		word.Start, name = word.End-len(symbol), symbol
	}
	// The message names what is wrong. A step of a use may lack only its prefix.
	alike := nearest(name, slices.Values([]string{d.Meant})) != "" || strings.HasSuffix(d.Meant, "."+name)
	return word, d.Meant, alike && strings.Contains(d.Message, strconv.Quote(name))
}

// Escaped writes text as it goes between the quotes of a string, in either syntax.
func Escaped(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "${", `\u0024{`, "%{", `\u0025{`).Replace(text)
}
