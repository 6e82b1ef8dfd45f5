package eval

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/paths"
	"bclaw/runtime/process"
)

// A command is ready to run from any folder.
type command struct {
	argv []string
	// script is the operator's own file that it runs from outside the observation's folder, if any, and sum is its digest.
	script string
	sum    plan.Digest
	// unfound says why it cannot start, if that is known already.
	unfound error
}

// intact reports whether the script is still the one that the plan's digest covers.
func (c command) intact() error {
	if c.script != "" && sumOf(c.script) != c.sum {
		return fmt.Errorf("%s changed while the experiment ran: put it back to go on, or run again to start a new experiment", c.script)
	}
	return nil
}

func sumOf(file string) plan.Digest {
	content, _ := os.ReadFile(file) // what cannot be read counts as empty
	return plan.Sum(content)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// A finder looks each program up once.
type finder struct {
	// bases are tried in turn for a relative path.
	bases []string
	found map[string]string
	sums  map[string]plan.Digest
}

func newFinder(bases ...string) *finder {
	return &finder{bases, map[string]string{}, map[string]plan.Digest{}}
}

func (f *finder) lookPath(program string) (_ string, err error) {
	if f.found[program] == "" {
		f.found[program], err = process.LookPath(program, "", os.Environ())
	}
	return f.found[program], err
}

// locate returns the path of a program that is named with a slash, or "".
func (f *finder) locate(program string) string {
	if filepath.IsAbs(program) {
		return program
	} else if !strings.Contains(program, "/") {
		return ""
	}
	base := slices.IndexFunc(f.bases, func(base string) bool { return occupied(filepath.Join(base, program)) })
	return filepath.Join(f.bases[max(base, 0)], program)
}

// scriptOf leaves out the system's programs, such as an interpreter that a virtual environment links to.
func (f *finder) scriptOf(c wire.Command) string {
	if file := f.locate(c.Program); file != "" {
		for _, base := range f.bases {
			if _, inside := paths.Below(realPath(base), realPath(file)); inside {
				return file
			}
		}
	}
	if len(c.Args) > 0 && filepath.IsAbs(c.Args[0]) && isFile(c.Args[0]) && !strings.HasPrefix(c.Program, ".") {
		return c.Args[0]
	}
	return ""
}

func isJavaScript(program string) bool {
	return strings.Contains(program, "/") && (path.Ext(program) == ".js" || path.Ext(program) == ".mjs")
}

func (f *finder) find(c wire.Command) (found command, err error) {
	file := f.locate(c.Program)
	if file != "" && !isFile(file) {
		return found, fmt.Errorf("there is no file %s: a program with a slash is found from %s", file, f.bases[0])
	}
	found.argv = append([]string{cmp.Or(file, c.Program)}, c.Args...)
	if isJavaScript(c.Program) {
		found.argv = append([]string{"node"}, found.argv...)
	}
	if found.argv[0], err = f.lookPath(found.argv[0]); err != nil {
		return found, err
	}
	if found.script = f.scriptOf(c); found.script != "" {
		if f.sums[found.script] == "" {
			f.sums[found.script] = sumOf(found.script)
		}
		found.sum = f.sums[found.script]
	}
	return found, nil
}

// A task is one of the set's, with its programs found.
type task struct {
	wire.Task
	prepare, verify command
	// scripts are the paths in the source that verify runs, and setUp those that prepare does.
	scripts, setUp []string
	editable       []string
	// unwritten are those of the scripts that the adapter may write, unless prepare does.
	unwritten []string
}

func (p *Plan) findPrograms() (err error) {
	adapter, set := p.exp.Adapter, p.exp.Tasks
	if p.adapter, err = newFinder(filepath.Dir(adapter.Path)).find(adapter.Command); err != nil {
		return adapter.BlameProgram(err.Error())
	}
	f := newFinder(p.source.base, p.source.top())
	p.tasks = make([]task, len(set.Tasks))
	for i := range p.tasks {
		t := &p.tasks[i]
		t.Task = set.Tasks[i]
		t.Workspace.Path, t.Limits = path.Clean(t.Workspace.Path), t.Limits.Within(p.exp.Limits)
		if t.prepare, err = f.find(t.Prepare); err != nil {
			return set.BlameTask(i, err.Error(), "prepare", "program")
		}
		if t.verify, err = f.find(t.Verify); err != nil && p.exp.Infer {
			t.verify = command{unfound: err}
		} else if err != nil {
			return set.BlameTask(i, err.Error(), "verify", "program")
		}
	}
	return nil
}
