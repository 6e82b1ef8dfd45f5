package golden

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// scrub makes stdout and stderr the same in every run, for cmp. Given a file, it prints that, scrubbed.
func scrub(ts *testscript.TestScript, args []string) {
	if len(args) > 0 {
		leaveScrubbed(ts, ts.ReadFile(args[0]), "")
	} else {
		leaveScrubbed(ts, ts.ReadFile("stdout"), ts.ReadFile("stderr"))
	}
}

var varying = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?m)^note: this system has no Landlock.*\n`), ""},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?Z?)?`), "<time>"},
	{regexp.MustCompile(`(turns? in |"wall":")[\d.hmµns]+s`), "$1<duration>"},
	{regexp.MustCompile(`ed25519:[\w+/]+=*`), "<key>"},
	{regexp.MustCompile(`bclaw-demo-\d+`), "bclaw-demo-N"},
	// How these line up depends on the length of the temporary folder's name.
	{regexp.MustCompile(`(bclaw-demo-N.*\S) +# `), "$1  # "},
}

// hash matches commits, trees, digests and the ends of turn ids, whole or cut short.
var hash = regexp.MustCompile(`[0-9a-f]{12,}`)

// leaveScrubbed numbers loops by age and hashes by first appearance, so a golden still shows which are the same.
func leaveScrubbed(ts *testscript.TestScript, stdout, stderr string) {
	var known []string
	for _, variable := range []string{"HOME", "WORK"} { // WORK is a prefix of HOME
		resolved, err := filepath.EvalSymlinks(ts.Getenv(variable))
		ts.Check(err)
		known = append(known, resolved, "$"+variable, ts.Getenv(variable), "$"+variable)
	}
	for i, id := range loopIDs(ts) {
		known = append(known, id, fmt.Sprintf("<loop-%d>", i+1))
	}
	hashes := map[string]string{}
	scrubbed := func(text string) string {
		text = strings.NewReplacer(known...).Replace(text)
		for _, v := range varying {
			text = v.pattern.ReplaceAllString(text, v.with)
		}
		return hash.ReplaceAllStringFunc(text, func(h string) string {
			if hashes[h[:12]] == "" {
				hashes[h[:12]] = fmt.Sprintf("<hash-%d>", len(hashes)+1)
			}
			return hashes[h[:12]]
		})
	}
	fmt.Fprint(ts.Stderr(), scrubbed(stderr))
	fmt.Fprint(ts.Stdout(), scrubbed(stdout))
}
