// Package terminal writes loops for people. Whatever came from a plan, an agent
// or a command goes through Printable or Lines on its way out.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Printable escapes whatever could steer a terminal or reorder a line.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\t':
			b.WriteString("    ")
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Columns is the room that s takes in a terminal.
func Columns(s string) int {
	n := 0
	for _, r := range s {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n += 2
		} else if !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
			n++
		}
	}
	return n
}

// Pad adds spaces to text until it takes that many columns.
func Pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-Columns(text)))
}

// Lines is Printable for text of several lines, each of which it starts with indent.
func Lines(text, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		b.WriteString(strings.TrimRight(indent+Printable(strings.TrimRight(line, "\r\n")), " ") + "\n")
	}
	return b.String()
}

// Brief makes one printable line of text, of at most most characters.
func Brief(text string, most int) string {
	text = strings.Join(strings.Fields(text), " ")
	if short := fmt.Sprintf("%.*s", most-1, text); short != text {
		text = short + "…"
	}
	return Printable(text)
}

// wrap breaks a line at spaces, unless there is too little room to gain by it. A long word stays whole, so that it can be copied.
func wrap(line string, columns int) (lines []string) {
	if columns < 30 {
		return []string{line}
	}
	used := 0
	for word := range strings.SplitSeq(line, " ") {
		if used += 1 + Columns(word); lines != nil && used <= columns {
			lines[len(lines)-1] += " " + word
		} else {
			lines, used = append(lines, word), Columns(word)
		}
	}
	return lines
}

// Count writes a number of things.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// ShellWord quotes a word for a POSIX shell, if it needs that.
func ShellWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:+@", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
