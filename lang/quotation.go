package lang

import "strings"

// quotation maps offsets in a string's value to the expression that gave it.
type quotation struct {
	within Range
	text   string
	// offsets holds the place in the source of each byte of text. It is nil if the expression does not spell text out.
	offsets []int
}

// quote lines a value up with its literal. Quotes, escapes and the indentation
// of a multi-line string only add bytes, except where they stand for a space.
func quote(v *Value) *quotation {
	q := &quotation{within: v.Range, text: v.text}
	literal := v.Range.Text()
	offsets, next := make([]int, len(v.text)), max(0, strings.Index(literal, v.text))
	for i := range len(v.text) {
		if strings.IndexByte(" \t\n", v.text[i]) >= 0 {
			offsets[i] = v.Range.Start + min(next, max(0, len(literal)-1))
			continue
		}
		skipped := strings.IndexByte(literal[next:], v.text[i])
		if skipped < 0 {
			return q
		}
		offsets[i] = v.Range.Start + next + skipped
		next += skipped + 1
	}
	if len(offsets) > 0 {
		q.offsets = offsets
	}
	return q
}

// at falls back on the whole expression.
func (q *quotation) at(start, end int) Range {
	if last := len(q.offsets) - 1; last >= 0 {
		start, end = q.offsets[min(start, last)], q.offsets[min(max(start, end-1), last)]+1
		return Range{q.within.Source, start, max(end, start+1)}
	}
	// Part of the text was interpolated, but this piece may be written out, and only once.
	if literal := q.within.Text(); start < end && end <= len(q.text) && len(literal) <= longestSearched {
		if piece := q.text[start:end]; strings.Count(literal, piece) == 1 {
			start = q.within.Start + strings.Index(literal, piece)
			return Range{q.within.Source, start, start + len(piece)}
		}
	}
	return q.within
}

// longestSearched keeps the search for every piece from taking quadratic time.
const longestSearched = 4096
