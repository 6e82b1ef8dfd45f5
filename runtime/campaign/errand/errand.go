// Package errand runs an agent once, in a fresh folder that holds only what it
// is given, with the repository out of its sight.
package errand

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/local"
	"bclaw/runtime/protect"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

// Files holds contents by slash-separated path.
type Files map[string][]byte

// Errand is one run of an agent.
type Errand struct {
	// Config's Dir is the errand's own, and is removed afterwards.
	local.Config
	Order worker.Order
	// Scripts is the tree from which the files that the agent's argv names are copied, since it cannot read the checkout.
	Scripts tree.ID
	Given   Files
	// MaxBytes bounds all that the folder may hold afterwards.
	MaxBytes int64
}

// Done is what came of an errand. Nothing in it has been judged.
type Done struct {
	Usage attempt.Usage
	// Failure is set unless the agent ended well and left only plain files.
	Failure *attempt.Failure
	Left    Files
}

// Run ends whatever an earlier errand of the same family left running, and runs this one.
func (e Errand) Run(ctx context.Context) (done Done, err error) {
	e.hide()
	e.Order.Agent.Sandbox, e.Order.Contract.Writes = true, true
	launcher, err := local.Open(e.Config)
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, launcher.Close()) }()
	folder := filepath.Join(e.Dir, "files")
	if err := e.furnish(ctx, folder); err != nil {
		return done, err
	}
	back, err := launcher.LaunchIn(ctx, folder, e.Order)
	if err != nil {
		return done, err
	}
	answer := back.Answer(&e.Order.Contract)
	switch done.Usage = answer.Usage; {
	case back.Failure != nil:
		done.Failure = back.Failure
	case answer.Failure != nil:
		done.Failure = answer.Failure
	default:
		if done.Left, err = gather(folder, e.MaxBytes); err != nil {
			done.Failure = &attempt.Failure{Cause: attempt.CauseInvalid, Detail: err.Error()}
		}
	}
	return done, nil
}

func (e *Errand) hide() {
	// Loops and evaluations keep copies of the repository in the device's folder.
	copies := []string{filepath.Join(e.Home, "work"), filepath.Join(e.Home, "spare"), filepath.Join(e.Home, "eval")}
	all := slices.Concat(e.Hidden, e.Repo.Checkouts(), []string{e.Repo.CommonDir}, copies)
	e.Hidden = nil
	hidden := func(name string) bool {
		return slices.ContainsFunc(e.Hidden, func(folder string) bool {
			rel, err := filepath.Rel(folder, name)
			return err == nil && filepath.IsLocal(rel)
		})
	}
	// A CLI's own sandbox cannot cover a folder inside one that it has covered.
	for _, name := range slices.Sorted(slices.Values(all)) {
		if !hidden(name) {
			e.Hidden = append(e.Hidden, name)
		}
	}
	if temp, err := filepath.EvalSymlinks(os.TempDir()); err == nil && hidden(temp) {
		e.Temp = e.Dir
	}
}

func (e *Errand) furnish(ctx context.Context, folder string) error {
	if err := workspace.RemoveAll(folder); err != nil {
		return err
	}
	for name, data := range e.Given {
		if err := write(filepath.Join(folder, name), data, 0o644); err != nil {
			return err
		}
	}
	argv := slices.Clone(e.Order.Agent.Argv)
	for _, file := range protect.Programs(argv, ".") {
		word := slices.IndexFunc(argv, func(word string) bool { return path.Clean(word) == file })
		if word < 0 || !filepath.IsLocal(file) {
			continue
		}
		data, err := e.Repo.ReadFile(ctx, e.Scripts, file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		argv[word] = filepath.Join(e.Dir, "scripts", file)
		if err := errors.Join(err, write(argv[word], data, 0o755)); err != nil {
			return err
		}
	}
	e.Order.Agent.Argv = argv
	// Some agent CLIs work only in a repository.
	return workspace.Init(ctx, folder, "The files as they were given")
}

func write(name string, data []byte, perm fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, data, perm)
}

// gather reads what an agent left. A link is refused, or we would read for the agent what it may not.
func gather(folder string, limit int64) (Files, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	left, room := Files{}, limit
	return left, fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name == ".git" && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return errors.New("it left a symbolic link, or some other thing than a plain file")
		}
		if room -= max(1, info.Size()); room < 0 {
			return fmt.Errorf("it left more than %d bytes", limit)
		}
		left[name], err = root.ReadFile(name)
		return err
	})
}

// Prepare returns the name and version of an agent's CLI, or why the agent cannot run.
func Prepare(ctx context.Context, repo *workspace.Repo, at tree.ID, name string, agent plan.Agent) (map[string]string, error) {
	if agent.Harness == plan.HarnessExternal {
		return nil, fmt.Errorf("agent %q is external, so bclaw cannot confine it: name one that bclaw launches", name)
	}
	p := &plan.Plan{Agents: map[string]plan.Agent{name: agent}}
	if err := local.Preflight(ctx, p, repo, at); err != nil {
		return nil, err
	}
	return local.Programs(ctx, p, repo)
}
