package diagnostics

import (
	"bufio"
	"strings"

	"bclaw/lang"
)

// Location writes FILE:LINE:COLUMN, for a report that is not one of faults.
func Location(r lang.Range) string { return location(r) }

// Excerpt writes a range's source line with a mark under it, as Text does, but never in colour.
func Excerpt(r lang.Range) string {
	var out strings.Builder
	p := printer{Writer: bufio.NewWriter(&out)}
	p.excerpt(r, p.error)
	_ = p.Flush() // a strings.Builder takes every write
	return out.String()
}
