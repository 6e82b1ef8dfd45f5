package report

import (
	"bufio"
	"cmp"
	"errors"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

type junitElement struct {
	xmlTag
	failuresBefore int
}

type junitCase struct {
	class, name, message  string
	failed, skipped, todo bool
}

type junitReader struct {
	*builder
	open     []junitElement
	test     *junitCase // the open one
	detail   excerpt    // its failures, still escaped
	failures int        // failure and error elements so far
	suites   bool
}

func readJUnit(b *builder, in *bufio.Reader) {
	j := &junitReader{builder: b}
	scanner := xmlScanner{decoded(in)}
	var err error
	for err == nil && b.err == nil {
		var tag xmlTag
		if tag, err = scanner.next(j.text); err == nil && tag.opens {
			j.begin(tag)
		}
		if err == nil && tag.closes {
			err = j.end(tag.name)
		}
	}
	switch {
	case !errors.Is(err, io.EOF) && !errors.Is(err, errMalformed):
		b.fail(err)
	case !j.suites:
		b.problem("the report has no <testsuite>: it is empty, or is not JUnit XML")
	case len(j.open) > 0 || errors.Is(err, errMalformed):
		b.problem("the report is cut off or is not well-formed XML, after %d tests", len(b.Tests))
	}
}

// decoded applies the encoding that the XML declaration names. A declaration that
// can be read here is not in UTF-16, whatever it says.
func decoded(in *bufio.Reader) *bufio.Reader {
	start, _ := in.Peek(200)
	if label := regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*["']([^"']+)`).FindSubmatch(start); label != nil {
		if encoding, err := htmlindex.Get(string(label[1])); err == nil && !strings.HasPrefix(strings.ToLower(string(label[1])), "utf") {
			return bufio.NewReaderSize(encoding.NewDecoder().Reader(in), maxLine)
		}
	}
	return in
}

func isSuite(element string) bool   { return element == "testsuite" || element == "testsuites" }
func isFailure(element string) bool { return element == "failure" || element == "error" }

// inSuites reports whether only suites are open, apart from the last n elements.
// Anywhere else, as in <system-out>, markup is something that a test printed.
func (j *junitReader) inSuites(n int) bool {
	return len(j.open) > n && !slices.ContainsFunc(j.open[:len(j.open)-n], func(e junitElement) bool { return !isSuite(e.name) })
}

func (j *junitReader) text(piece []byte, escaped bool) {
	if len(j.open) == 0 || !isFailure(j.open[len(j.open)-1].name) {
		return
	}
	if !escaped {
		piece = []byte(strings.ReplaceAll(string(piece), "&", "&amp;"))
	}
	j.detail.write(piece)
}

func (j *junitReader) begin(tag xmlTag) {
	inTest := j.test != nil && j.inSuites(1)
	switch {
	case len(j.open) == maxDepth:
		j.fail(errTooLarge)
	case isSuite(tag.name):
		j.suites = j.suites || len(j.open) == 0
	case tag.name == "testcase" && j.inSuites(0):
		j.detail = excerpt{}
		state := cmp.Or(tag.attrs["status"], "run") // GoogleTest and CTest
		j.test = &junitCase{
			class: tag.attrs["classname"], name: tag.attrs["name"],
			failed:  state == "fail" || state == "failed",
			skipped: state == "notrun" || state == "disabled" || state == "skipped" || tag.attrs["result"] == "skipped",
		}
	case tag.name == "skipped" && inTest:
		j.test.skipped, j.test.todo = true, tag.attrs["type"] == "todo"
	case isFailure(tag.name) && inTest:
		j.failures++
		j.test.failed, j.test.message = true, cmp.Or(j.test.message, tag.attrs["message"])
	}
	j.open = append(j.open, junitElement{tag, j.failures})
}

func (j *junitReader) end(name string) error {
	if len(j.open) == 0 || j.open[len(j.open)-1].name != name {
		return errMalformed
	}
	e := j.open[len(j.open)-1]
	j.open = j.open[:len(j.open)-1]
	switch {
	case name == "testcase" && j.inSuites(0):
		j.endTest()
	case isFailure(name) && j.inSuites(0):
		j.failures++
		suite := cmp.Or(j.path("", ""), "the suite")
		j.problem("%s failed outside any test", suite)
		j.explain(suite, e.attrs["message"])
	case isSuite(name) && j.failures == e.failuresBefore && strings.Trim(e.attrs["failures"]+e.attrs["errors"], "0") != "":
		j.failures++
		j.problem("%s counts failures that it does not list", cmp.Or(e.attrs["name"], "the suite"))
	}
	return nil
}

// path names a test by its suites, class and own name.
func (j *junitReader) path(class, name string) string {
	var parts []string
	for _, e := range j.open {
		if e.name == "testsuite" {
			parts = append(parts, e.attrs["name"])
		}
	}
	if class != "test" { // node gives that to every test
		parts = append(parts, class)
	}
	parts = slices.DeleteFunc(slices.Compact(parts), func(part string) bool { return part == "" })
	if name != "" {
		parts = append(parts, name)
	}
	return tidy(strings.Join(parts, nested))
}

func (j *junitReader) endTest() {
	c := j.test
	j.test = nil
	name, status := cmp.Or(j.path(c.class, c.name), "(unnamed)"), Passed
	switch {
	case c.failed && !c.todo:
		status = Failed
		j.failures++
		j.explain(name, c.message)
	case c.skipped:
		status = Skipped
	}
	file := c.class == "test" && len(j.open) == 1 && isNodeFile(c.name)
	if file {
		j.silentFile(name, status)
	} else if status == Failed && c.message == collectionFailure && c.name != "" {
		j.silent(name, unbuilt)
	}
	switch {
	case status == Failed && (file || isSetupFailure(c.class, c.name, c.message)):
		j.problem("%s failed outside any test", name)
	case file:
	case strings.HasPrefix(c.message, "failed on teardown"): // pytest lists a failed test again for this
		j.merge(name, status)
	default:
		j.add(name, status)
	}
}

func (j *junitReader) explain(name, message string) {
	var text excerpt
	text.write([]byte(strings.TrimSpace(strings.ReplaceAll(html.UnescapeString(j.detail.String()), "\r\n", "\n"))))
	j.show(strings.TrimSpace("FAIL "+name+"\n"+message), &text)
	j.detail = excerpt{}
}
