package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"bclaw/compiler/plan"
)

// usualTests are the places for tests in a project of any language.
var usualTests = []string{"tests/**", "test/**", "spec/**", "t/**", "**/*{_test,.test,_spec,.spec}.*", "**/test_*", "test.*", "run{-,_,}tests*"}

func detectGo(f folder) *Project {
	var packages []string
	if work, err := modfile.ParseWork("go.work", []byte(f.read("go.work")), nil); err == nil {
		// "./..." stops at the edge of a module.
		for _, use := range work.Use {
			if f.has(path.Join(use.Path, "go.mod")) {
				packages = append(packages, "./"+path.Join(use.Path, "..."))
			}
		}
	}
	if packages == nil && f.has("go.mod") {
		packages = []string{"./..."}
	} else if packages == nil {
		return nil
	}
	p := &Project{Kind: "Go"}
	p.Tests.Argv, p.Tests.Report = append([]string{"go", "test", "-json"}, packages...), plan.ReportGoTest
	f.protect(p, "**/*_test.go", "**/testdata/**")
	return p
}

func detectRust(f folder) *Project {
	if !f.has("Cargo.toml") {
		return nil
	}
	p := &Project{Kind: "Rust", Remark: "cargo gives no report, so nothing guards a #[test] inside src."}
	p.Tests.Argv = []string{"cargo", "test"}
	if regexp.MustCompile(`(?m)^\s*\[workspace[\].]`).MatchString(f.read("Cargo.toml")) {
		p.Tests.Argv = append(p.Tests.Argv, "--workspace")
	}
	f.protect(p, "**/tests/**", "**/{tests,*_test,*_tests}.rs", "**/*.snap")
	// Its tests can be in any file.
	p.hasTests = true
	return p
}

const kindMake = "Make"

func detectMake(f folder) *Project {
	var targets []string
	// A rule's colon is followed by no "=", as that of an assignment is.
	for _, rule := range regexp.MustCompile(`(?m)^([^\s:=#][^:=#\n]*)::?(?:[^:=]|$)`).FindAllStringSubmatch(f.read(f.first("GNUmakefile", "makefile", "Makefile")), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	for _, target := range []string{"test", "tests", "check"} {
		if slices.Contains(targets, target) {
			p := &Project{Kind: kindMake}
			p.Tests.Argv = []string{"make", target}
			f.protect(p, usualTests...)
			return p
		}
	}
	return nil
}
