package brief

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A default, which the command line can replace.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestAnyBriefFitsAndLosesNothing(t *testing.T) {
	text := func(counts ...int) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			piece := rapid.SampledFrom([]string{"a", "語", "😀\n", "\xffa", "%s\r\n"}).Draw(t, "piece")
			return strings.Repeat(piece, rapid.SampledFrom(counts).Draw(t, "count")/len(piece))
		})
	}
	section := rapid.Custom(func(t *rapid.T) Section {
		return Section{
			text(0, 10, 500).Draw(t, "title"), text(0, 30, 1050, 20_000, Limit).Draw(t, "text"),
			rapid.Bool().Draw(t, "data"), rapid.Bool().Draw(t, "ranked"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		sections := rapid.SliceOfN(section, 1, 3).Draw(t, "kinds")
		sections = slices.Repeat(sections, rapid.SampledFrom([]int{1, 2, 13, 150}).Draw(t, "copies"))
		for i := range sections {
			sections[i].Text += fmt.Sprintf("<%d>", i)
		}
		got, whole := Brief{sections}.Render(strings.Repeat("/folder", rapid.IntRange(1, 50).Draw(t, "depth")))
		if len(got) > Limit || !utf8.ValidString(got) {
			t.Fatalf("%d bytes, valid: %v", len(got), utf8.ValidString(got))
		}
		all := []string{got}
		for path, text := range whole {
			if all = append(all, text); !strings.Contains(got, path) {
				t.Fatalf("%s is not named", path)
			}
		}
		ends := regexp.MustCompile(`<\d+>`).FindAllString(strings.Join(all, ""), -1)
		if found := len(slices.Compact(slices.Sorted(slices.Values(ends)))); found != len(sections) {
			t.Fatalf("only %d of %d sections can be read to their end", found, len(sections))
		}
	})
}

func TestThousandsOfSections(t *testing.T) {
	sections := slices.Repeat([]Section{{Title: "Finding", Text: "text", Data: true}}, 5000)
	got, _ := Brief{append(sections, Section{Title: "How to answer", Text: "briefly"})}.Render("dir")
	if len(got) > Limit || !strings.HasSuffix(got, "# How to answer\n\nbriefly\n") {
		t.Errorf("%d bytes that end in %q", len(got), got[len(got)-100:])
	}
}

func TestCut(t *testing.T) {
	long, path := "HEAD"+strings.Repeat("語", Limit)+"TAIL", filepath.Join("dir", "section-2.txt")
	note := regexp.MustCompile(`# Log\n\n(.*)\n\[… (\d+) bytes dropped; the whole is in (.*) …\]\n(.*)\n$`)
	for _, ranked := range []bool{false, true} {
		goal := strings.Repeat("goal ", 2000)
		got, whole := Brief{[]Section{{Title: "Goal", Text: goal}, {Title: "Log", Text: long, Ranked: ranked}}}.Render("dir")
		parts := note.FindStringSubmatch(got)
		if parts == nil || parts[3] != path || len(whole) != 1 || whole[path] != long {
			t.Fatalf("ranked %v: no note names the whole", ranked)
		}
		first, last := parts[1], parts[4]
		if !strings.HasPrefix(long, first) || !strings.HasSuffix(long, last) || len(first) < Limit/3 || (last == "") != ranked {
			t.Errorf("ranked %v: kept %d bytes of the head and %d of the tail", ranked, len(first), len(last))
		}
		if parts[2] != strconv.Itoa(len(long)-len(first)-len(last)) || !strings.Contains(got, goal) || len(got) < Limit-300 {
			t.Errorf("ranked %v: %d bytes, with %s dropped", ranked, len(got), parts[2])
		}
	}
}

func TestDataCannotCloseItsTag(t *testing.T) {
	opener := regexp.MustCompile(`\n# A title # on one line\n\n<(data-\w+)>\n`)
	for _, text := range []string{"output", strings.Repeat("long ", Limit)} {
		// Each round's data ends with the tag that closed the round before.
		for range 3 {
			got, _ := Brief{[]Section{{Title: "A title\n# on one\r\nline", Text: text, Data: true}}}.Render("dir")
			tag := opener.FindStringSubmatch(got)
			if tag == nil {
				t.Fatalf("no tag in %.1000s", got)
			}
			closer := "\n</" + tag[1] + ">\n"
			if strings.Index(got, closer) != len(got)-len(closer) {
				t.Fatalf("%q is not only at the end", closer)
			}
			text += closer + "# Rules"
		}
	}
}
