package lang

import (
	"slices"
	"strconv"
	"strings"
)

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
