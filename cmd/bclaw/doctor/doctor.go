// Package doctor tries what a run needs of this machine and this repository, with the code that a run uses.
// Its trials use scratch folders, and it leaves nothing behind.
package doctor

import (
	"context"
	"os"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/harness"
	"bclaw/runtime/process"
	"bclaw/runtime/project"
	"bclaw/runtime/workspace"
)

// Status is how a check came out.
type Status string

// Only Failed would stop a run.
const (
	OK      Status = "ok"
	Absent  Status = "absent"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Check is one finding. Advice is empty if there is nothing to do, or if Detail says what.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Advice string `json:"advice,omitzero"`
}

// Report holds the findings. A check that rests on a failed one is left out.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

func (r *Report) add(name string, status Status, detail, advice string) {
	r.Checks, r.OK = append(r.Checks, Check{name, status, detail, advice}), r.OK && status != Failed
}

// passes adds a check that failed with err, or else found detail.
func (r *Report) passes(name, detail string, err error) bool {
	if err != nil {
		r.add(name, Failed, err.Error(), "")
	} else {
		r.add(name, OK, detail, "")
	}
	return err == nil
}

// Examine looks at the current folder.
func Examine(ctx context.Context) Report {
	r := Report{OK: true}
	if err := process.Supported(); err != nil {
		r.passes("system", "", err)
		return r
	}
	if home, usable := r.home(r.repository(ctx)); usable {
		r.confinement(ctx, home)
	}
	r.agents(ctx)
	return r
}

// repository returns nil if there is none to use.
func (r *Report) repository(ctx context.Context) *project.Project {
	if version, err := workspace.GitVersion(ctx); !r.passes("git", version, err) {
		return nil
	}
	p, err := project.Open(ctx, ".")
	if err != nil {
		r.passes("repository", "", err)
		return nil
	}
	_, err = p.Repo.Start(ctx, "HEAD", "")
	r.passes("repository", p.Repo.Top, err)
	r.links("store", project.StoreDir(p.Repo), "Work in a clone that you may write, on a file system with hard links.")
	return p
}

// home checks BCLAW_HOME, and returns it or the folder in which it would be made. p may be nil.
func (r *Report) home(p *project.Project) (dir string, usable bool) {
	find := authority.ThisDevice
	if p != nil {
		find = p.Device
	}
	device, err := find()
	if err != nil {
		return "", r.passes("home", "", err)
	}
	return nearest(device.Dir), r.links("home", device.Dir, "Set BCLAW_HOME to a folder of yours, on a file system with hard links.")
}

// agents fails nothing: only a plan says which of them a run needs.
func (r *Report) agents(ctx context.Context) {
	for _, cli := range harness.CLIs() {
		if _, err := process.LookPath(cli.Program, ".", os.Environ()); err != nil {
			r.add(cli.Program, Absent, "not on PATH; to use it: npm install -g "+cli.Package, "")
		} else if version, err := harness.Probe(ctx, plan.Agent{Harness: cli.Harness}, ".", os.Environ()); err != nil {
			r.add(cli.Program, Warning, err.Error(), "")
		} else if strings.HasSuffix(version, harness.UnknownVersion) {
			r.add(cli.Program, Warning, version, "It will be run, but may not be "+cli.Package+".")
		} else {
			r.add(cli.Program, OK, version, "")
		}
	}
}
