package local

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// Preflight finds what would keep a plan from running here, before anything is launched or stored.
func Preflight(ctx context.Context, p *plan.Plan, repo *workspace.Repo, start tree.ID) error {
	inTree := func(name string) bool {
		has, err := repo.Has(ctx, start, path.Join(p.Workspace.Dir, name))
		return has || err != nil
	}
	if dir := path.Clean(p.Workspace.Dir); dir != "." && !inTree("") {
		return fmt.Errorf("workspace.dir is %q, and the starting tree has no such folder: commit it, or correct the plan", dir)
	}
	// Copied files and set-up commands can bring any program along.
	furnished := len(p.Workspace.Copy)+len(p.Workspace.Setup) > 0
	find := func(what, name string, program plan.Program, mayComeLater bool) error {
		file := program.Argv[0]
		if strings.Contains(file, "/") && !filepath.IsAbs(file) {
			if furnished || mayComeLater || inTree(file) {
				return nil
			}
			return fmt.Errorf("%s %q runs %s, which is not in the starting tree: commit it, or give its full path", what, name, file)
		}
		if _, err := process.LookPath(file, repo.Top, withEnv(environ(), program.Env)); err != nil {
			return fmt.Errorf("%s %q: %w", what, name, err)
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Agents)) {
		agent := p.Agents[name]
		if agent.Harness != plan.HarnessCommand {
			return fmt.Errorf("agent %q: this bclaw cannot drive the harness %q: use harness = \"command\" with the program's argv", name, agent.Harness)
		}
		if err := find("agent", name, agent.Program, false); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Commands)) {
		if err := find("command", name, p.Commands[name].Program, true); err != nil {
			return err
		}
	}
	return nil
}
