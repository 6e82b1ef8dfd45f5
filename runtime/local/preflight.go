package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bclaw/compiler/plan"
	"bclaw/runtime/harness"
	"bclaw/runtime/process"
	"bclaw/runtime/protect"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// Preflight finds what would keep a plan from running here, before anything is launched or stored.
// Its agent CLIs are left to Programs.
func Preflight(ctx context.Context, p *plan.Plan, repo *workspace.Repo, start tree.ID) error {
	if dir := path.Clean(p.Workspace.Dir); dir != "." {
		if _, err := repo.Stat(ctx, start, dir); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("workspace.dir is %q, and the starting tree has no such folder: commit it, or correct the plan", dir)
		}
	}
	f := finder{p.Workspace, repo, start}
	for _, name := range slices.Sorted(maps.Keys(p.Agents)) {
		agent := p.Agents[name]
		if len(agent.Argv) == 0 {
			continue
		}
		if err := f.find(ctx, agent.Program, false); err != nil {
			return fmt.Errorf("agent %q: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Commands)) {
		if err := f.find(ctx, p.Commands[name].Program, true); err != nil {
			return fmt.Errorf("command %q: %w", name, err)
		}
	}
	return nil
}

// Programs probes a plan's agent CLIs, and returns their names and versions by agent.
func Programs(ctx context.Context, p *plan.Plan, repo *workspace.Repo) (map[string]string, error) {
	names := slices.Sorted(maps.Keys(p.Agents))
	versions, errs := make([]string, len(names)), make([]error, len(names))
	dir := filepath.Join(repo.Top, p.Workspace.Dir)
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { versions[i], errs[i] = harness.Probe(ctx, p.Agents[name], dir, environ()) })
	}
	probes.Wait()
	programs := map[string]string{}
	for i, name := range names {
		if errs[i] != nil {
			return nil, fmt.Errorf("agent %q: %w", name, errs[i])
		} else if versions[i] != "" {
			programs[name] = versions[i]
		}
	}
	return programs, nil
}

type finder struct {
	plan.Workspace
	repo  *workspace.Repo
	start tree.ID
}

// find looks for a program and the scripts that it runs. mayComeLater allows for one that an agent is to write.
func (f finder) find(ctx context.Context, program plan.Program, mayComeLater bool) error {
	argv := program.Argv
	if !strings.Contains(argv[0], "/") || filepath.IsAbs(argv[0]) {
		if _, err := process.LookPath(argv[0], f.repo.Top, process.WithEnv(environ(), program.Env)); err != nil {
			return err
		}
	}
	// Copied files and set-up commands can bring any file along.
	if len(f.Copy)+len(f.Setup) > 0 {
		return nil
	}
	for _, file := range protect.Programs(argv, f.Dir) {
		// A file that a shell line names may be made by that line, so only the first two words are sure.
		word := slices.IndexFunc(argv[:min(2, len(argv))], func(word string) bool { return path.Join(f.Dir, word) == file })
		if word < 0 || !filepath.IsLocal(file) {
			continue
		}
		mode, err := f.repo.Stat(ctx, f.start, file)
		if err == nil && word == 0 && mode&0o100 == 0 {
			return fmt.Errorf("%s is not executable in the starting tree: run 'git add --chmod=+x' on it and commit, or name its interpreter in argv", file)
		}
		if _, inCheckout := os.Lstat(filepath.Join(f.repo.Top, file)); errors.Is(err, fs.ErrNotExist) && (inCheckout == nil || !mayComeLater) {
			return fmt.Errorf("%s is not in the starting tree: commit it, list it in workspace.copy, or give its full path", file)
		}
	}
	return nil
}
