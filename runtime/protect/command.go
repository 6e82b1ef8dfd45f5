package protect

import (
	"path"
	"slices"
	"strings"

	"bclaw/runtime/tree"
)

// dependencies are the paths in the tree that decide what a command line does.
type dependencies struct {
	// programs may not be changed; runnerFiles may not be added either, as a new one can hide the old.
	programs, runnerFiles []string
	// manifests are package.json files. With allManifests, so is each one of the baseline.
	manifests    []string
	allManifests bool
	// anywhere holds the names of runner files that count in any folder.
	anywhere []string
	// goals are make's targets. A new file of that name makes one up to date.
	goals []string
}

const manifestName = "package.json"

// isRunnerFile ignores case, as just does, and as some file systems do.
func (d *dependencies) isRunnerFile(name string) bool {
	return slices.Contains(d.anywhere, path.Base(name)) || slices.ContainsFunc(d.runnerFiles, func(file string) bool { return strings.EqualFold(file, name) })
}

// leadsToProgram also holds for a symbolic link or a submodule on the way to one.
func (d *dependencies) leadsToProgram(name string) bool {
	return slices.ContainsFunc(d.programs, func(program string) bool { return strings.HasPrefix(program+"/", name+"/") })
}

func (d *dependencies) isManifest(change tree.Change) bool {
	return slices.Contains(d.manifests, change.Path) || d.allManifests && change.Kind != tree.Added && path.Base(change.Path) == manifestName
}

// launcher is a program that runs what follows its own options.
type launcher struct {
	names []string
	// wrapper is set if that is a command, and not a script.
	wrapper bool
	// The flags that take a value: any, a script that is run first, or the folder to start in.
	valued, preloads, dirFlags []string
	// noScript holds the flags after which no file is run.
	noScript []string
}

var launchers = []launcher{
	{names: []string{"exec", "command", "nohup", "poetry", "pipenv", "bundle"}, wrapper: true},
	{names: []string{"env"}, wrapper: true, valued: []string{"-u", "--unset"}, dirFlags: []string{"-C", "--chdir"}},
	{names: []string{"time"}, wrapper: true, valued: []string{"-f", "--format", "-o", "--output"}},
	{names: []string{"timeout", "nice"}, wrapper: true, valued: []string{"-s", "--signal", "-k", "--kill-after", "-n"}},
	{names: []string{"stdbuf"}, wrapper: true, valued: []string{"-i", "-o", "-e"}},
	{names: []string{"xvfb-run"}, wrapper: true, valued: []string{"-s", "--server-args", "-e", "-f", "-n"}},
	{names: []string{"npx"}, wrapper: true, valued: []string{"-p", "--package"}},
	{
		names: []string{"uv"}, wrapper: true, dirFlags: []string{"--directory"},
		valued: []string{"--with", "--with-requirements", "--extra", "--group", "-p", "--python", "--project", "--package", "--env-file"},
	},
	{names: []string{"python", "pypy"}, valued: []string{"-W", "-X"}, noScript: []string{"-m", "-c"}},
	{
		names: []string{"node", "tsx", "bun"}, preloads: []string{"-r", "--require", "--import", "--loader", "--preload"},
		valued:   []string{"--env-file", "--test-reporter", "--test-reporter-destination", "--test-name-pattern"},
		noScript: []string{"-e", "--eval", "-p", "--print", "-c", "--check"},
	},
	{names: []string{"ruby", "perl", "lua", "Rscript"}, valued: []string{"-I"}, preloads: []string{"-r"}, noScript: []string{"-e", "-c"}},
	{names: []string{"php"}, valued: []string{"-d", "-c"}, noScript: []string{"-l", "-r"}},
	{names: []string{"pwsh"}, valued: []string{"-ExecutionPolicy"}, noScript: []string{"-c", "-Command"}},
	{names: []string{"bats"}, valued: []string{"-F", "--formatter", "-f", "--filter", "-j", "--jobs"}},
}

func (d *dependencies) addCommand(argv []string, dir string) {
	if len(argv) == 0 {
		return
	}
	if name, _, assigns := strings.Cut(argv[0], "="); assigns && !strings.Contains(name, "/") {
		d.addCommand(argv[1:], dir)
		return
	}
	// A bare name with an extension is a script that a wrapper such as uv finds in the folder.
	if strings.ContainsAny(argv[0], "/.") {
		d.addProgram(argv[0], dir)
	}
	name, args := strings.TrimRight(path.Base(argv[0]), "0123456789."), argv[1:]
	switch {
	case slices.Contains(shells, name):
		d.addShell(args, dir)
	case slices.Contains([]string{"pytest", "pytest-", "py.test"}, name), name == "python" && slices.Contains(args, "pytest"):
		// These choose the tests, and can rewrite their outcomes.
		d.anywhere = append(d.anywhere, "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
	case name == "go" && len(args) > 0 && args[0] == "run":
		if at := slices.IndexFunc(args[1:], isOperand); at >= 0 {
			d.addProgram(args[1+at], dir)
		}
	}
	for _, l := range launchers {
		if slices.Contains(l.names, name) {
			d.addLaunched(l, args, dir)
		}
	}
	for _, r := range runners {
		if slices.Contains(r.names, name) {
			d.addRunner(r, args, dir)
		}
	}
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

func (d *dependencies) addProgram(file, dir string) {
	if !path.IsAbs(file) {
		d.programs = append(d.programs, path.Join(dir, file))
	}
}

func (d *dependencies) addLaunched(l launcher, args []string, dir string) {
	for len(args) > 0 {
		flag, value, joined := strings.Cut(args[0], "=")
		if !joined && len(args) > 1 && slices.Contains(slices.Concat(l.valued, l.preloads, l.dirFlags), flag) {
			value, args = args[1], args[1:]
		}
		switch {
		case slices.Contains(l.noScript, flag):
			return
		case slices.Contains(l.preloads, flag):
			d.addProgram(value, dir)
		case slices.Contains(l.dirFlags, flag):
			dir = path.Join(dir, value)
		case !isOperand(flag), flag == "run":
		case !l.wrapper:
			d.addProgram(args[0], dir)
			// A word with no extension may be the value of a flag that we do not know.
			if path.Ext(args[0]) != "" {
				return
			}
		case strings.Trim(flag, "0123456789.smhd") != "" || !strings.ContainsAny(flag, "0123456789"): // not a duration
			d.addCommand(args, dir)
			return
		}
		args = args[1:]
	}
}
