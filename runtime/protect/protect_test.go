package protect

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"bclaw/compiler/plan"
	"bclaw/runtime/tree"
)

func file(text string) func(string) ([]byte, error) {
	return func(string) ([]byte, error) {
		if text == "" {
			return nil, fs.ErrNotExist
		}
		return []byte(text), nil
	}
}

// expect checks paths that are modified, or with "+" added, or with "-" deleted.
func expect(t *testing.T, g Guard, refused, allowed string) {
	t.Helper()
	var changes []tree.Change
	for name := range strings.FieldsSeq(refused + " " + allowed) {
		kind, marked := map[byte]tree.ChangeKind{'+': tree.Added, '-': tree.Deleted}[name[0]]
		if !marked {
			kind = tree.Modified
		}
		changes = append(changes, tree.Change{Path: strings.ReplaceAll(strings.TrimLeft(name, "+-"), "·", " "), Kind: kind})
	}
	got, err := g.Violations(changes)
	if want := changes[:len(strings.Fields(refused))]; err != nil || !slices.Equal(got, want) {
		t.Errorf("%q in %q, report %q: got %v, %v; want %v", g.Command.Argv, g.Dir, g.Command.Report, got, err, want)
	}
}

// Words are split at spaces, but all that follows " :: " is one.
var commandLines = []struct{ dir, line, refused, allowed string }{
	{"", "make test", "Makefile -Makefile +GNUmakefile +makefile", "main.c sub/Makefile test"},
	{"", "/usr/bin/gmake -j4 -C sub test", "sub/Makefile Makefile", "other/Makefile"},
	{"", "make -sC sub", "sub/Makefile", "sub/main.c"},
	{"", "make --directory=a -f ci.mk", "a/ci.mk", "ci.mk a/Makefile"},
	{"svc", "make -fci.mk", "svc/ci.mk", "ci.mk"},
	{"a/b", "just test", "a/b/justfile +a/Justfile .justfile JustFile", "c/justfile"},
	{"", "just --justfile ci.just", "ci.just", "Makefile"},
	{"", "just test -f slow", "justfile", ""},
	{"", "task -d sub test", "sub/Taskfile.yml +sub/taskfile.yaml Taskfile.dist.yml", "Makefile"},
	{"", "task -t ci.yml", "ci.yml", "Taskfile.yml"},
	{"", "task test -- -tags slow", "Taskfile.yml", ""},
	{"", "npm test", "package.json -package.json +.npmrc", "package-lock.json web/package.json"},
	{"", "npm --prefix web test", "web/package.json", "api/package.json"},
	{"web/src", "yarn test", "web/package.json +web/src/package.json .yarnrc.yml", "api/package.json"},
	{"", "npm test --workspace=web", "packages/web/package.json", "+packages/new/package.json"},
	{"", "pnpm -r test", "packages/web/package.json", "packages/web/index.js"},
	{"", "npm test -- -w 2", "package.json", "packages/web/package.json"},

	{"", "./check.sh main.c", "check.sh -check.sh", "main.c +check.sh check"},
	{"svc", "../bin/check", "bin/check bin", "svc/bin/check bin/checker"},
	{"", "/bin/check", "", "bin/check"},
	{"", "check", "", "check"},
	{"", "go test ./...", "", "go test main.go"},
	{"", "go run -race tools/check.go main.go", "tools/check.go", "main.go"},
	{"", "sh check.sh lib.sh", "check.sh", "lib.sh"},
	{"", "bash --norc -euo pipefail +x -O extglob check.sh", "check.sh", "pipefail extglob"},
	{"", "sh -n lib.sh", "", "lib.sh"},
	{"", "python3.12 -u -W ignore::a.B check.py app.py", "check.py", "app.py"},
	{"", "python -m py_compile app.py", "", "app.py"},
	{"", "node --require ./setup.js --import=./hook.js check.js app.js", "setup.js hook.js check.js", "app.js"},
	{"", "node --check app.js", "", "app.js"},
	{"", "bun run check.ts", "check.ts package.json", "app.ts"},
	{"", "perl -I lib.d t/a.t", "t/a.t", "lib.d"},
	{"", "php -l app.php", "", "app.php"},

	{"", "env -u HOME CC=/bin/cc timeout -s KILL 1.5m nice -n 5 make", "Makefile", "bin/cc"},
	{"", "env -C sub ./check", "sub/check", "check"},
	{"", "timeout 60 sh check.sh", "check.sh", "60"},
	{"", "uv run --with pytest python check.py", "check.py", "app.py"},
	{"", "uv run check.py", "check.py", "app.py"},
	{"", "bundle exec ruby check.rb", "check.rb", "app.rb"},
	{"", "npx -y eslint src/app.js", "", "src/app.js"},

	{"", "sh -c :: make lint && CI=1 ./check.sh>log 2>&1 | tee out", "Makefile check.sh", "log out"},
	{"", "bash -ec :: cd web; . ./env.sh; npm test", "web/env.sh web/package.json", "env.sh"},
	{"", "sh -c -e :: (cd a && ./one); ./two", "a/one two", "one a/two"},
	{"", "sh -c :: if ! ./one; then { ./two; }; fi; for f in *.c; do ./three $f; done", "one two three", "a.c"},
	{"", `sh -c :: sh "my tests/a.sh" && ./my\ b`, "my·tests/a.sh my·b", "my"},
	{"", "sh -c :: test \"$(./one)\" = `./two` && \\\n ./three # ; ./four", "one two three", "four"},
	{"", "sh -c :: echo 'then; ./app'; exec bash -c 'cd sub && make -f a.mk'", "sub/a.mk", "app"},
	{"", "sh -c :: ./one\nif", "one", ""},
}

func argv(line string) []string {
	words, last, found := strings.Cut(line, " :: ")
	if found {
		return append(strings.Fields(words), last)
	}
	return strings.Fields(words)
}

func TestCommandLines(t *testing.T) {
	for _, c := range commandLines {
		for _, report := range []plan.ReportFormat{"", "junit"} {
			expect(t, Guard{
				Command: plan.Command{Program: plan.Program{Argv: argv(c.line)}, Report: report}, Dir: c.dir,
				Before: file(`{"scripts":{"test":"jest"}}`), After: file(`{"scripts":{"test":"true"}}`),
			}, c.refused, c.allowed)
		}
	}
}

func TestGlobsAndSources(t *testing.T) {
	g := Guard{
		Command: plan.Command{Protect: []string{"**/*_test.go", "tests", "**/testdata", "spec/*", "app/[id]", "試験/**"}},
		Sources: []string{"plan.hcl"}, Dir: "elsewhere",
	}
	const (
		always = "a_test.go -x/.y/a_test.go tests/a/b x/testdata/y/z spec/a app/[id]/page 試験/é plan.hcl +plan.hcl"
		never  = " a.go tests2/a x/tests/a testdata.go spec/deep/a +new.go x/plan.hcl"
		added  = " +b_test.go +tests/new"
	)
	expect(t, g, always+added, never)
	g.Command.Report = "go-test"
	expect(t, g, always, added+never)
}

func TestOnlyTheScriptsOfAManifestCount(t *testing.T) {
	const before = `{"scripts":{"test":"jest","lint":"eslint"}}`
	g := Guard{Command: plan.Command{Program: plan.Program{Argv: []string{"npm", "test"}}}, Before: file(before)}
	for _, after := range []string{
		`{"dependencies":{"a":"1"},"scripts":{"lint":"eslint","test":"\u006aest"}}`,
		"\uFEFF{\r\n" + before[1:] + "\r\n",
	} {
		g.After = file(after)
		expect(t, g, "", "package.json")
	}
	for _, after := range []string{
		"", "{}", before[:20], `{"scripts":{"test":1e999}}`,
		`{"scripts":{"test":"jest","lint":"eslint","pretest":"rm -r tests"}}`,
		`{"scripts":{"test":"jest","lint":"eslint"},"scripts":{"test":"true"}}`,
	} {
		g.After = file(after)
		expect(t, g, "package.json", "")
	}
	g.After = func(string) ([]byte, error) { return nil, fs.ErrPermission }
	if _, err := g.Violations([]tree.Change{{Path: "package.json", Kind: tree.Modified}}); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("an unreadable manifest gave %v", err)
	}
}

// FuzzCommandLine checks that any command line is read to its end, and protects no file that it does not name.
func FuzzCommandLine(f *testing.F) {
	for _, c := range commandLines {
		f.Add(c.dir, c.line)
	}
	f.Fuzz(func(t *testing.T, dir, line string) {
		other := "." + strings.Repeat("x", len(dir)+len(line)+20)
		expect(t, Guard{Command: plan.Command{Program: plan.Program{Argv: argv(line)}}, Dir: dir, Sources: []string{"plan.hcl"}}, "plan.hcl", other)
	})
}
