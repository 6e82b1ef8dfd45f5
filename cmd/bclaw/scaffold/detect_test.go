package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"bclaw/compiler"
	"bclaw/compiler/plan"
)

type files map[string]string

func script(test string) string {
	return fmt.Sprintf(`{"scripts": {"test": %q}, "devDependencies": {"x": "1"}}`, test)
}

const (
	placeholder = `echo "Error: no test specified" && exit 1`
	npmInstall  = "[[npm install --no-package-lock]]"
	vitestArgs  = "--reporter=default --reporter=junit --outputFile.junit=bclaw-report.xml"
	junitArg    = " --junitxml=bclaw-report.xml"
)

// Each case wants "folder: argv | report | setup | protect".
var cases = []struct {
	name, from string
	files      files
	want       string
}{
	{"nothing", "", files{"a.c": "", "t/a.t": ""}, ".:  |  | [] | [t/**]"},
	{"go, from inside", "a/b", files{"go.mod": "", "a/b/b_test.go": "", "a/testdata/x": ""}, ".: go test -json ./... | go-test | [] | [**/*_test.go **/testdata/**]"},
	{"go workspace", "", files{"go.work": "use (\r\n./a\r\n./b\r\n../out\r\n)", "a/go.mod": "", "b/go.mod": ""}, ".: go test -json ./a/... ./b/... | go-test | [] | [**/*_test.go]"},
	{"go for the docs", "", files{"go.mod": "", "package.json": script("ava"), "test/a.js": ""}, ".: npm test |  | " + npmInstall + " | [test/** " + nodeSettings + "]"},
	{"samples", "", files{"examples/a/go.mod": "", "z/Cargo.toml": "[workspace]"}, "z: cargo test --workspace |  | [] | [z/**/tests/**]"},
	{"make", "", files{"Makefile": "\ufefftest: all\r\n"}, ".: make test |  | [] | [tests/**]"},
	{"make, no rule", "", files{"Makefile": "test ::= 1\ncheck := 2\n.PHONY: test\n"}, ".:  |  | [] | [tests/**]"},
	{"placeholder", "", files{"package.json": script(placeholder)}, ".:  |  | " + npmInstall + " | [tests/**]"},
	{"placeholder, with tests", "", files{"package.json": script(placeholder), "a.test.js": "node:test"}, ".: node --test | tap | " + npmInstall + " | [" + nodeTests + "]"},
	{"broken manifest", "", files{"package.json": "{"}, ".:  |  | [] | [tests/**]"},
	{"another reporter", "", files{"package.json": script("node --test --test-reporter spec")}, ".: npm test |  | " + npmInstall + " | [" + nodeTests + " " + nodeSettings + "]"},
	{"vitest, pnpm", "", files{"package.json": script("tsc && vitest"), "pnpm-lock.yaml": "", "package-lock.json": ""},
		".: pnpm run test --run " + vitestArgs + " | junit | [[pnpm install --frozen-lockfile]] | [" + nodeTests + "]"},
	{"vitest, not last", "", files{"package.json": script("vitest run && eslint .")}, ".: npm test |  | " + npmInstall + " | [" + nodeTests + " " + nodeSettings + "]"},
	{"jest, yarn 1", "", files{"package.json": script("jest"), "yarn.lock": "", "__tests__/a.js": ""}, ".: yarn run test --ci |  | [[yarn install --frozen-lockfile]] | [**/__tests__/** " + nodeSettings + "]"},
	{"jest-junit", "", files{"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest-junit": "16"}}`, "package-lock.json": ""},
		".: npm test -- --ci --reporters=default --reporters=jest-junit | junit | [[npm ci]] | [" + nodeTests + "]"},
	{"mocha, in a yarn workspace", "p/a", files{"package.json": `{"workspaces": ["p/*"]}`, "yarn.lock": "\n__metadata:", "p/a/package.json": script("mocha"), "p/a/test/a.js": ""},
		"p/a: yarn run test --reporter=tap | tap | [[yarn install --immutable]] | [p/a/test/**]"},
	{"python, bare", "", files{"test_a.py": "", "conftest.py": ""}, ".: pytest" + junitArg + " | junit | [] | [**/{test_*,*_test}.py **/conftest.py]"},
	{"python, requirements", "", files{"requirements.txt": "six\r\n"},
		".: .venv/bin/python -m pytest" + junitArg + " | junit | [[python3 -m venv .venv] [.venv/bin/python -m pip install pytest -r requirements.txt]] | [tests/**]"},
	{"uv", "", files{"pyproject.toml": "[dependency-groups]\nqa = ['pytest>=8', {include-group = 'x'}]", "uv.lock": ""},
		".: uv run --no-sync python -m pytest" + junitArg + " | junit | [[uv sync --frozen --group=qa]] | [tests/**]"},
}

func TestDetect(t *testing.T) {
	protocol, err := LoadProtocol(DefaultProtocol())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			checkout := fstest.MapFS{}
			for name, text := range c.files {
				checkout[name] = &fstest.MapFile{Data: []byte(text)}
			}
			p := Repository{checkout, slices.Collect(maps.Keys(c.files)), func(string) bool { return true }}.Detect(cmp.Or(c.from, "."))
			got := fmt.Sprintf("%s: %s | %s | %v | %v", p.Workspace.Dir, strings.Join(p.Tests.Argv, " "), p.Tests.Report, p.Workspace.Setup, p.Tests.Protect)
			if got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
			for _, cue := range []bool{false, true} {
				file := Plan{Project: p, Protocol: protocol, Harness: plan.HarnessCodex, CUE: cue}.File()
				name := filepath.Join(t.TempDir(), file.Name)
				if err := os.WriteFile(name, []byte(file.Text), 0o600); err != nil {
					t.Fatal(err)
				}
				if faults := compiler.Check([]string{name}, nil, nil); len(faults) > 0 {
					t.Errorf("%v\n%s", faults, file.Text)
				}
			}
		})
	}
}
