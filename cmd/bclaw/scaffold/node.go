package scaffold

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"

	"bclaw/compiler/plan"
)

type packageJSON struct {
	Scripts struct {
		Test string `json:"test"`
	} `json:"scripts"`
	Dependencies    map[string]jsontext.Value `json:"dependencies"`
	DevDependencies map[string]jsontext.Value `json:"devDependencies"`
	Workspaces      jsontext.Value            `json:"workspaces"`
	PackageManager  string                    `json:"packageManager"`
}

func (f folder) packageJSON() (m packageJSON, err error) {
	return m, json.Unmarshal([]byte(f.read("package.json")), &m, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// isWorkspace reports whether the folder's lock file also serves the packages below it.
func (f folder) isWorkspace() bool {
	m, _ := f.packageJSON()
	return m.Workspaces != nil || f.has("pnpm-workspace.yaml")
}

// manager is a package manager. test is followed by the arguments for the script.
type manager struct {
	name                  string
	locks                 []string
	locked, install, test string
}

// A stray package-lock.json is common beside another manager's lock file, so npm is last.
var managers = []manager{
	{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile", "pnpm install", "pnpm run test"},
	{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install", "yarn run test"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install", "bun run test"},
	{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm ci", "npm install --no-package-lock", "npm test --"},
}

// manager returns the package's manager, and its lock file as a glob, if it has one.
func (f folder) manager() (_ manager, lock string) {
	declared := ""
	for i, root := range f.upwards() {
		if i > 0 && !root.isWorkspace() {
			continue
		}
		manifest, _ := root.packageJSON()
		name, _, _ := strings.Cut(manifest.PackageManager, "@")
		declared = cmp.Or(declared, name)
		for _, m := range managers {
			if lock = root.first(m.locks...); lock == "" || declared != "" && declared != m.name {
				continue
			}
			// From version 2 on, yarn's lock file has this entry, and the flag has another name.
			if m.name == "yarn" && strings.Contains(root.read(lock), "\n__metadata:") {
				m.locked = "yarn install --immutable"
			}
			return m, root.glob(lock)
		}
	}
	return managers[slices.IndexFunc(managers, func(m manager) bool { return m.name == declared || m.name == "npm" })], ""
}

const (
	nodeTests    = "**/*.{test,spec}.*"
	nodeSettings = "{jest.config,vitest.config,ava.config,.mocharc}.*"
)

func detectNode(f folder) *Project {
	manifest, err := f.packageJSON()
	if err != nil {
		return nil
	}
	m, lock := f.manager()
	p := &Project{Kind: "Node, with " + m.name}
	inWorkspace := slices.ContainsFunc(f.upwards(), folder.isWorkspace)
	if len(manifest.Dependencies)+len(manifest.DevDependencies) > 0 || inWorkspace {
		p.Workspace.Setup, p.Workspace.SetupInputs = [][]string{strings.Fields(m.install)}, []string{f.glob("package.json")}
		if lock != "" {
			p.Workspace.Setup[0], p.Workspace.SetupInputs = strings.Fields(m.locked), append(p.Workspace.SetupInputs, lock)
		}
	}
	f.protect(p, nodeTests, "**/__tests__/**", "test/**", "tests/**", "spec/**", "test.*", "**/*[-_]test.*", "**/*.snap")

	script, run := manifest.Scripts.Test, strings.Fields(m.test)
	// What npm init leaves there only fails.
	if strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified") {
		if script = f.builtInRunner(); script == "" {
			return p
		}
		run = strings.Fields(script)
	}
	runner, args := askForReport(p, manifest, script)
	if p.Tests.Argv = slices.Concat(run, args); p.Tests.Argv[len(p.Tests.Argv)-1] == "--" {
		p.Tests.Argv = run[:len(run)-1]
	}
	// With no report to show that tests went missing, the settings that select them must stay as they are.
	if p.Tests.Report == "" {
		p.Tests.Protect = append(p.Tests.Protect, f.glob(nodeSettings))
	}
	if runner != "" {
		p.Kind += " and " + runner
	}
	return p
}

// builtInRunner returns the command for tests that are written for a runtime's own runner, or "".
func (f folder) builtInRunner() string {
	for _, name := range f.matching("**/{*.test.*,*[-_]test.*,test.*,test/*}") {
		if text := f.read(name); strings.Contains(text, "node:test") {
			return "node --test"
		} else if strings.Contains(text, "bun:test") {
			return "bun test"
		}
	}
	return ""
}

// askForReport sets up the report of the runner that ends the script, as only that one gets more arguments.
func askForReport(p *Project, manifest packageJSON, script string) (runner string, args []string) {
	words := lastCommand(script)
	says := func(word string) bool { return slices.Contains(words, word) }
	runs := func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.TrimSuffix(path.Base(word), ".js") == name })
	}
	junit := func() { p.Tests.Report, p.Tests.ReportFile = plan.ReportJUnit, reportFile }
	switch {
	case says("--test") && (runs("node") || runs("tsx")):
		if !strings.Contains(script, "--test-reporter") && !strings.Contains(script, "NODE_OPTIONS") {
			// After a file's name, node would take the flag for another file.
			p.Tests.Report, p.Tests.Env = plan.ReportTAP, map[string]string{"NODE_OPTIONS": "--test-reporter=tap"}
		} else if line := strings.Join(words, "="); strings.Count(line, "--test-reporter") == 1 && strings.Contains(line+"=", "--test-reporter=tap=") {
			p.Tests.Report = plan.ReportTAP
		}
		return "node --test", nil
	case runs("vitest"):
		junit()
		if !says("run") && !says("--run") {
			args = []string{"--run"}
		}
		return "vitest", append(args, "--reporter=default", "--reporter=junit", "--outputFile.junit="+reportFile)
	case runs("mocha"):
		p.Tests.Report = plan.ReportTAP
		return "mocha", []string{"--reporter=tap"}
	case runs("jest") && manifest.DevDependencies["jest-junit"] == nil && manifest.Dependencies["jest-junit"] == nil:
		p.Remark = "jest gives a report only through jest-junit: add that, and run bclaw init afresh."
		return "jest", []string{"--ci"}
	case runs("jest"):
		junit()
		p.Tests.Env = map[string]string{"JEST_JUNIT_OUTPUT_FILE": reportFile, "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}
		return "jest", []string{"--ci", "--reporters=default", "--reporters=jest-junit"}
	case runs("bun") && says("test") && !says("run"):
		junit()
		return "bun test", []string{"--reporter=junit", "--reporter-outfile=" + reportFile}
	}
	return "", nil
}

// lastCommand returns the plain words of the command that ends a shell line, unless its output goes elsewhere.
func lastCommand(script string) (words []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return nil
	}
	last := file.Stmts[len(file.Stmts)-1]
	if both, ok := last.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt {
		last = both.Y
	}
	if call, ok := last.Cmd.(*syntax.CallExpr); ok && last.Redirs == nil {
		for _, word := range call.Args {
			words = append(words, word.Lit())
		}
	}
	return words
}
