package report

import (
	"bufio"
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// In TAP a subtest is indented by four spaces, and comes before the test point
// that names its parent. So results wait at their level until that point is read.

type tapSyntax struct{ point, plan, directive, time *regexp.Regexp }

var tapPatterns = sync.OnceValue(func() tapSyntax {
	return tapSyntax{
		point:     regexp.MustCompile(`^(not )?ok(?:\s+\d+)?(?:\s+-)?(?:\s|$)`),
		plan:      regexp.MustCompile(`^1\.\.(\d+)\s*(?:#|$)`),
		directive: regexp.MustCompile(`(?i)(?:^|\s)#\s*(?:skip|todo\b)`),
		time:      regexp.MustCompile(`\s*# time=\S+( \{)?$`),
	}
})

type tapResult struct {
	name   string
	status Status
}

type tapLevel struct {
	results         []tapResult
	points, planned int
	hasPlan         bool
	opener          *tapPoint // a point that ended in "{": its subtests follow it
}

type tapPoint struct {
	tapResult
	depth          int
	detail         excerpt
	suite, ofNode  bool
	inYAML, hadAny bool
}

type tapReader struct {
	*builder
	levels   [maxDepth + 1]tapLevel
	point    *tapPoint // the latest, while its diagnostics may follow
	comments excerpt   // since the point before
}

func readTAP(b *builder, in *bufio.Reader) {
	t := &tapReader{builder: b}
	b.eachLine(in, t.line)
	if t.point != nil && t.point.inYAML {
		b.problem("the report stops inside a test's diagnostics")
	}
	t.endDocument()
	if len(b.Problems) > 0 && t.comments.total > 0 {
		b.show("Other output:", &t.comments)
	}
}

func (t *tapReader) line(line []byte, whole bool) {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	if t.point != nil && t.point.diagnostic(line, text) {
		return
	}
	if depth := indent / 4; indent%4 == 0 && t.statement(text, depth, whole) {
		return
	}
	switch {
	case bytes.HasPrefix(text, []byte("# Subtest")):
		t.endPoint()
	case t.point != nil && t.point.status == Failed && !t.point.ofNode:
		t.point.detail.writeLine(line)
	default:
		t.comments.writeLine(line)
	}
}

// diagnostic takes the lines of the YAML block that follows a point. They may
// quote anything, so only their indentation can end the block.
func (p *tapPoint) diagnostic(line, text []byte) bool {
	beyond := len(line) - len(text) - (4*p.depth + 2)
	first := !p.hadAny
	p.hadAny = true
	switch {
	case first && beyond >= 0 && string(text) == "---":
		p.inYAML = true
		return true
	case !p.inYAML:
		return false
	case beyond < 0 && len(text) > 0:
		p.inYAML = false
		return false
	case beyond == 0 && string(text) == "...":
		p.inYAML = false
		return true
	case beyond == 0 && bytes.HasPrefix(text, []byte("duration_ms:")):
		p.ofNode = true
		return true
	case beyond == 0 && string(text) == "type: 'suite'":
		p.suite = true
	}
	if p.status == Failed {
		p.detail.writeLine(line[min(len(line), 4*p.depth):])
	}
	return true
}

// statement acts on a line of TAP proper, and reports whether text was one.
func (t *tapReader) statement(text []byte, depth int, whole bool) bool {
	syntax := tapPatterns()
	has := func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
	isPoint := (has("ok") || has("not ok")) && syntax.point.Match(text)
	isPlan := has("1..") && syntax.plan.Match(text)
	switch {
	case (isPoint || isPlan) && depth >= maxDepth:
		t.fail(errTooLarge)
	case isPoint:
		if !whole {
			t.problem("a test point is longer than %d KB", maxLine>>10)
		}
		t.endPoint()
		t.beginPoint(string(text), depth)
	case isPlan:
		t.endPoint()
		level := &t.levels[depth]
		if level.hasPlan && depth == 0 {
			t.problem("the report has a second plan, %s", text)
		}
		level.planned, _ = strconv.Atoi(string(syntax.plan.FindSubmatch(text)[1]))
		level.hasPlan = true
	case string(text) == "}" && depth < maxDepth && t.levels[depth].opener != nil:
		t.endPoint()
		t.point, t.levels[depth].opener = t.levels[depth].opener, nil
		t.endPoint()
	case len(text) >= 9 && bytes.EqualFold(text[:9], []byte("Bail out!")):
		t.problem("%s", text)
	case depth == 0 && has("TAP version "):
		if top := t.levels[0]; top.hasPlan || top.points > 0 || t.point != nil { // one runner after another
			t.endDocument()
		}
	default:
		return false
	}
	return true
}

var tapEscapes = strings.NewReplacer(`\\`, `\`, `\#`, "#")

func (t *tapReader) beginPoint(text string, depth int) {
	syntax := tapPatterns()
	p := &tapPoint{depth: depth}
	p.status = Passed
	if strings.HasPrefix(text, "not") {
		p.status = Failed
	}
	name := text[len(syntax.point.FindString(text)):]
	opens := false
	if strings.Contains(name, "#") {
		if at := syntax.time.FindStringIndex(name); at != nil {
			name, opens = name[:at[0]], strings.HasSuffix(name, "{")
		}
		if at := syntax.directive.FindStringIndex(name); at != nil {
			name, p.status = name[:at[0]], Skipped
		}
	}
	p.name = tidy(cmp.Or(tapEscapes.Replace(strings.TrimSpace(name)), "(unnamed)"))
	if p.status == Failed {
		p.detail = t.comments // node prints why a file did not load before it says so
	}
	t.comments = excerpt{}
	if opens {
		p.suite, t.levels[depth].opener = true, p
	} else {
		t.point = p
	}
}

// endPoint files the latest point, with its subtests.
func (t *tapReader) endPoint() {
	p := t.point
	if p == nil {
		return
	}
	t.point = nil
	level := &t.levels[p.depth]
	level.points++
	subtests, explained := t.take(p.depth+1, p.name), false
	for _, sub := range subtests {
		if p.status == Skipped {
			sub.status = Skipped
		}
		explained = explained || sub.status == Failed
		t.file(level, tapResult{tidy(p.name + nested + sub.name), sub.status})
	}
	file := !p.suite && p.ofNode && p.depth == 0 && len(subtests) == 0 && isNodeFile(p.name)
	if file {
		t.silentFile(p.name, p.status)
	}
	standIn := p.suite || file || p.status == Failed && isSetupFailure("", p.name, "")
	if !standIn {
		t.file(level, p.tapResult)
	}
	if p.status == Failed && !explained {
		t.show("FAIL "+p.name, &p.detail)
		if standIn {
			t.problem("%s failed outside any test", p.name)
		}
	}
}

func (t *tapReader) file(level *tapLevel, result tapResult) {
	level.results = append(level.results, result)
	t.hold(1, len(result.name))
}

// take empties the levels from depth down, and returns the results that stand.
// Passes that no plan and parent vouch for are something that a test printed.
func (t *tapReader) take(depth int, owner string) (results []tapResult) {
	for d := depth; d < maxDepth; d++ {
		level := &t.levels[d]
		if level.opener != nil {
			t.problem("the report stops inside %s", level.opener.name)
		}
		if d == depth && level.hasPlan && level.planned != level.points {
			t.problem("%s planned %d tests and has %d", owner, level.planned, level.points)
		}
		for _, result := range level.results {
			t.hold(-1, -len(result.name))
			if result.status == Failed || d == depth && (level.hasPlan || d == 0) {
				results = append(results, result)
			}
		}
		*level = tapLevel{}
	}
	return results
}

func (t *tapReader) endDocument() {
	t.endPoint()
	if !t.levels[0].hasPlan {
		t.problem("the output has no TAP plan (1..N): it was cut off, or is not TAP")
	}
	for _, result := range t.take(0, "the report") {
		t.add(result.name, result.status)
	}
}
