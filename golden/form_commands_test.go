package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/compiler/plan"
)

func init() { scriptCommands["manualform"] = command(manualForm, 0, "") }

// manualform commits the folder, with those files of the manual's campaign that it lacks, and writes the manual's form for that commit to form.hcl.
func manualForm(ts *testscript.TestScript, _ []string) {
	form, err := commitCampaign(ts.MkAbs("."))
	ts.Check(err)
	write(ts, "form.hcl", form)
}

var elidedDigest = regexp.MustCompile(`"([^"\n]+)"(?:\n +digest)? += "sha256:…"`)

// commitCampaign makes the same commits every time, so that digests can be expected.
func commitCampaign(dir string) (form string, err error) {
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=User", "-c", "user.email=user@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{
			"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_DATE=2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z",
		}
		out, failed := cmd.Output()
		err = errors.Join(err, failed)
		return strings.TrimSpace(string(out))
	}
	supply := func(name, text string) {
		name = filepath.Join(dir, name)
		if _, missing := os.Lstat(name); errors.Is(missing, fs.ErrNotExist) {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644))
		}
	}
	git("init", "--quiet", "--initial-branch=main", "--template=")
	git("commit", "--quiet", "--allow-empty", "--message=Source")
	source := git("rev-parse", "HEAD")
	for _, set := range []string{"exploration", "held-out"} {
		var tasks []string
		for i := 1; i <= 20; i++ {
			tasks = append(tasks, fmt.Sprintf(`{"id": "%[1]s-%[2]d", "input": "Review %[1]s change %[2]d.", "workspace": {"path": "."},
 "prepare": {"program": "touch", "args": ["ran"]}, "verify": {"program": "sh", "args": ["prompts/judge.sh"]},
 "limits": {"elapsed_ms": 60000, "stdout_bytes": 4096}}`, set, i))
		}
		supply("eval/"+set+".json", fmt.Sprintf(`{"schema_version": 1, "id": %q, "source": {"kind": "git", "repository": ".", "revision": %q}, "tasks": [%s]}`,
			set, source, strings.Join(tasks, ",\n")))
	}
	supply("eval/adapter.json", `{"schema_version": 1, "id": "a", "command": {"program": "sh", "args": ["adapter.sh"]}, "turn_semantics": {"id": "t", "description": "Turns."}}`)
	supply("prompts/review.md", "Review the change.\n")
	supply(".git/info/exclude", "/.tmp/\n/want/\n/form.*\n")
	git("add", "--all")
	git("commit", "--quiet", "--allow-empty", "--message=Tasks")

	page, failed := os.ReadFile("../docs/form.md")
	_, form, _ = strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), "```hcl\n")
	form, _, _ = strings.Cut(form, "```")
	form = elidedDigest.ReplaceAllStringFunc(form, func(match string) string {
		data, failed := os.ReadFile(filepath.Join(dir, elidedDigest.FindStringSubmatch(match)[1]))
		err = errors.Join(err, failed)
		return strings.Replace(match, "sha256:…", string(plan.Sum(data)), 1)
	})
	form = strings.Replace(form, `"…"`, `"`+git("rev-parse", "HEAD")+`"`, 1)
	return form, errors.Join(err, failed)
}

// exampleFolder returns a folder whose plan.hcl holds text, which is one side of an explanation's example.
// An excerpt takes the place of its mended side in the manual's form.
func exampleFolder(t *testing.T, e diagnostics.Explanation, text string) string {
	t.Helper()
	if !e.Excerpt {
		return folderWith(t, "plan.hcl", text)
	}
	dir := t.TempDir()
	form, err := commitCampaign(dir)
	if err != nil || !strings.Contains(form, e.Mended()) {
		t.Fatalf("the mended example for %s is not a part of the manual's form (%v):\n%s", e.Code, err, form)
	}
	if err := os.WriteFile(filepath.Join(dir, "plan.hcl"), []byte(strings.Replace(form, e.Mended(), text, 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}
