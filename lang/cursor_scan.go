package lang

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Neither parser says anything of half-typed text, and HCL's lexer reads all
// that follows an unclosed quote inside out. So this scanner walks up to the
// cursor, and keeps only what is still open there. It judges nothing. In both
// syntaxes the open statements spell a path, such as loop, fix, slot, fixer, agent.

type scopeKind uint8

const (
	bodyScope scopeKind = iota // the top level, a block or a CUE struct
	mapScope                   // an HCL object
	listScope
	callScope // round brackets, or an interpolation
	stringScope
	textScope // a string of several lines
)

// scope is something that is open.
type scope struct {
	kind scopeKind
	// start is where its content starts, and closer is what ends it.
	start  int
	closer string
	// escape starts an escape in a string.
	escape string
	// function and argument say which argument of a call this is.
	function string
	argument int
	// step holds the kind and the name of a CUE step, which are one of its fields.
	step []string
	// path is the start of the statement under way, and done holds the first words of those before it.
	path, done []string
	// statement is where the statement under way starts.
	statement int
	inValue   bool
}

type scanner struct {
	text string
	cue  bool
	at   int
	open []*scope
	// last is the word or string just read, or "" after any other token.
	last      string
	inComment bool
}

func scan(text string, cue bool) *scanner {
	s := &scanner{text: text, cue: cue, open: []*scope{{}}}
	for s.at < len(text) {
		if top := s.top(); top.isString() {
			s.stringPart(top)
		} else {
			s.token(top)
		}
	}
	return s
}

func (s *scope) isString() bool { return s.kind == stringScope || s.kind == textScope }

func (s *scanner) top() *scope { return s.open[len(s.open)-1] }

func (s *scanner) push(inner scope) {
	inner.start, inner.statement = s.at, s.at
	s.open = append(s.open, &inner)
}

func (s *scanner) pop() { s.open = s.open[:len(s.open)-1] }

func (s *scanner) take(prefix string) bool {
	found := strings.HasPrefix(s.text[s.at:], prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

// skipTo stops before the end of a comment.
func (s *scanner) skipTo(end string) {
	size := strings.Index(s.text[s.at:], end)
	if s.inComment = size < 0; s.inComment {
		size = len(s.text) - s.at
	}
	s.at += size
}

func isWordRune(r rune) bool {
	return unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '_' || r == '-' || r == '.'
}

func wordAt(text string) string { return text[:len(text)-len(strings.TrimLeftFunc(text, isWordRune))] }

func (s *scanner) stringPart(top *scope) {
	rest := s.text[s.at:]
	switch heredoc := top.kind == textScope && !s.cue; {
	case heredoc && rest[0] == '\n':
		line, _, _ := strings.Cut(rest[1:], "\n")
		if s.at++; strings.TrimSpace(line) == top.closer {
			s.at += len(line)
			s.pop()
		}
	case !heredoc && s.take(top.closer):
		s.pop()
		s.word(s.text[top.start : s.at-len(top.closer)])
	case top.kind == stringScope && rest[0] == '\n':
		s.pop()
	case s.cue && s.take(top.escape+"("):
		s.push(scope{kind: callScope, closer: ")"})
	case !s.cue && (s.take("$${") || s.take("%%{")):
	case !s.cue && (s.take("${") || s.take("%{")):
		s.push(scope{kind: callScope, closer: "}"})
	default:
		if heredoc || !s.take(top.escape) || s.at < len(s.text) && s.text[s.at] != '\n' {
			s.at++
		}
	}
}

func (s *scanner) token(top *scope) {
	rest := s.text[s.at:]
	hashes := rest[:len(rest)-len(strings.TrimLeft(rest, "#"))]
	switch word := wordAt(rest); {
	case s.take("//") || !s.cue && s.take("#"):
		s.skipTo("\n")
	case !s.cue && s.take("/*"):
		s.skipTo("*/")
		s.take("*/")
	case s.cue && s.take(hashes+`"""`):
		s.push(scope{kind: textScope, closer: `"""` + hashes, escape: `\` + hashes})
	case s.take(hashes + `"`):
		s.push(scope{kind: stringScope, closer: `"` + hashes, escape: `\` + hashes})
	case !s.cue && (s.take("<<-") || s.take("<<")):
		s.push(scope{kind: textScope, closer: wordAt(s.text[s.at:])})
	case word != "" || hashes != "":
		word = hashes + wordAt(rest[len(hashes):])
		s.at += len(word)
		s.word(word)
	default:
		mark, size := utf8.DecodeRuneInString(rest)
		if s.at += size; mark != ' ' && mark != '\t' {
			s.mark(top, mark)
			s.last = ""
		}
	}
}

func (s *scanner) word(word string) {
	s.last = word
	switch top := s.top(); {
	case top.kind != bodyScope:
	case !s.cue && !top.inValue:
		top.path = append(top.path, word)
	case s.cue && len(top.path) == 1 && slices.Contains(stepKinds, Kind(top.path[0])):
		top.step = []string{top.path[0], word}
	}
}

func (s *scanner) mark(top *scope, mark rune) {
	holdsStatements := top.kind == bodyScope || top.kind == mapScope
	switch mark {
	case '{':
		kind := mapScope
		if s.cue || top.kind == bodyScope && !top.inValue {
			kind = bodyScope
		}
		s.push(scope{kind: kind, closer: "}"})
	case '[':
		s.push(scope{kind: listScope, closer: "]"})
	case '(':
		s.push(scope{kind: callScope, closer: ")", function: s.last})
	case '}', ']', ')':
		s.close(string(mark))
	case '=', ':':
		if s.cue && mark == ':' || top.kind == mapScope && !top.inValue {
			top.path = append(top.path, s.last)
		}
		top.inValue = !s.cue
	case ',', '\n':
		if holdsStatements && !s.continues(mark) {
			top.done = append(top.done, top.path[:min(1, len(top.path))]...)
			top.path, top.inValue, top.statement = nil, false, s.at
		} else if mark == ',' {
			top.argument++
		}
	}
}

// continues reports whether a line of CUE ends in the middle of a field.
func (s *scanner) continues(mark rune) bool {
	line := strings.TrimRight(s.text[:s.at-1], " \t")
	return s.cue && mark == '\n' && line != "" && strings.ContainsAny(line[len(line)-1:], "&|+")
}

// close also ends whatever was left open inside, but a stray bracket ends no block.
func (s *scanner) close(closer string) {
	for i, outer := range slices.Backward(s.open) {
		if outer.closer == closer {
			s.open = s.open[:i]
		}
		if outer.closer == closer || outer.kind == bodyScope {
			return
		}
	}
}

// closers ends all that was opened at or after an offset.
func (s *scanner) closers(from int) string {
	var text strings.Builder
	for _, open := range slices.Backward(s.open[1:]) {
		if open.start >= from {
			text.WriteString(open.closer)
		}
	}
	return text.String()
}
