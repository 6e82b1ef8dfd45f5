package protect

import (
	"path"
	"slices"
	"strings"
)

// dependencies are the paths in the tree that decide what a command line does.
type dependencies struct {
	// programs may not be changed; runnerFiles may not be added either, as a new one can hide the old.
	programs, runnerFiles []string
	// manifests are package.json files.
	manifests []string
}

// runner is a program that takes its instructions from a file of the tree.
type runner struct {
	names, files        []string
	fileFlags, dirFlags []string
	manifest            bool
}

var runners = []runner{
	{
		names: []string{"make", "gmake"}, files: []string{"GNUmakefile", "makefile", "Makefile"},
		fileFlags: []string{"-f", "--file", "--makefile"}, dirFlags: []string{"-C", "--directory"},
	},
	{
		names: []string{"just"}, files: []string{"justfile", "Justfile", "JUSTFILE", ".justfile"},
		fileFlags: []string{"-f", "--justfile"},
	},
	{
		names: []string{"task", "go-task"},
		files: []string{
			"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml",
			"Taskfile.dist.yml", "taskfile.dist.yml", "Taskfile.dist.yaml", "taskfile.dist.yaml",
		},
		fileFlags: []string{"-t", "--taskfile"}, dirFlags: []string{"-d", "--dir"},
	},
	{
		// Their settings can name another shell for the scripts.
		names: []string{"npm", "yarn", "pnpm", "bun"}, files: []string{".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml"},
		dirFlags: []string{"--prefix", "--cwd", "-C", "--dir"}, manifest: true,
	},
}

var (
	shells       = []string{"sh", "bash", "dash", "zsh", "ksh"}
	interpreters = []string{"python", "node", "ruby", "perl", "php", "lua", "pwsh", "bats", "tsx", "Rscript"}
	// wrappers run the command that follows their own options.
	wrappers = []string{"env", "exec", "time", "timeout", "nice", "nohup", "stdbuf", "xvfb-run", "npx", "uv", "poetry", "pipenv", "bundle"}
)

func (d *dependencies) addCommand(argv []string, dir string) {
	if len(argv) == 0 {
		return
	}
	if strings.Contains(argv[0], "/") {
		d.addProgram(argv[0], dir)
	}
	name, args := strings.TrimRight(path.Base(argv[0]), "0123456789."), argv[1:]
	switch {
	case strings.Contains(argv[0], "="):
		d.addCommand(args, dir)
	case slices.Contains(wrappers, name):
		for len(args) > 0 && (args[0] == "run" || strings.IndexAny(args[0], "-0123456789") == 0) {
			args = args[1:]
		}
		d.addCommand(args, dir)
	case slices.Contains(shells, name):
		d.addShell(args, dir)
	case slices.Contains(interpreters, name):
		d.addScript(args, dir)
	case name == "go" && len(args) > 1 && args[0] == "run" && strings.HasSuffix(args[1], ".go"):
		d.addProgram(args[1], dir)
	}
	for _, r := range runners {
		if slices.Contains(r.names, name) {
			d.addRunner(r, args, dir)
		}
	}
}

func (d *dependencies) addProgram(file, dir string) {
	if !path.IsAbs(file) {
		d.programs = append(d.programs, path.Join(dir, file))
	}
}

func (d *dependencies) addShell(args []string, dir string) {
	for i, arg := range args {
		short := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		switch {
		case short && strings.Contains(arg, "n"):
			return // only the syntax is checked
		case short && strings.Contains(arg, "c") && i+1 < len(args):
			d.addCommandLine(args[i+1], dir)
			return
		case !strings.HasPrefix(arg, "-") && (i == 0 || !strings.HasSuffix(args[i-1], "o")):
			d.addProgram(arg, dir)
			return
		}
	}
}

// addCommandLine looks at the first words of each simple command. It is no shell: protect covers what it misses.
func (d *dependencies) addCommandLine(line, dir string) {
	for _, command := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
		switch words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command)); {
		case len(words) == 2 && words[0] == "cd":
			dir = path.Join(dir, words[1])
		case len(words) > 1 && (words[0] == "." || words[0] == "source"):
			d.addProgram(words[1], dir)
		default:
			d.addCommand(words, dir)
		}
	}
}

func (d *dependencies) addScript(args []string, dir string) {
	for _, arg := range args {
		switch {
		case slices.Contains([]string{"-m", "-c", "-e", "--eval", "--check"}, arg):
			return // what follows is not a script that gets run
		case !strings.HasPrefix(arg, "-"):
			d.addProgram(arg, dir)
			// A word with no extension is more likely an option's value.
			if path.Ext(arg) != "" {
				return
			}
		}
	}
}

func (d *dependencies) addRunner(r runner, args []string, dir string) {
	for _, other := range flagValues(args, r.dirFlags) {
		dir = path.Join(dir, other)
	}
	files := flagValues(args, r.fileFlags)
	for _, file := range files {
		d.runnerFiles = append(d.runnerFiles, path.Join(dir, file))
	}
	// All but make look in the folders above too, and there a Makefile is often included.
	for ; len(files) == 0; dir = path.Dir(dir) {
		for _, file := range r.files {
			d.runnerFiles = append(d.runnerFiles, path.Join(dir, file))
		}
		if r.manifest {
			d.manifests = append(d.manifests, path.Join(dir, "package.json"))
		}
		if path.Clean(dir) == path.Dir(dir) {
			return
		}
	}
}

// flagValues returns the values of the flags, written "-f x", "-fx" or "--file=x".
func flagValues(args, flags []string) (values []string) {
	for i, arg := range args {
		for _, flag := range flags {
			switch rest, found := strings.CutPrefix(arg, flag); {
			case found && rest == "" && i+1 < len(args):
				values = append(values, args[i+1])
			case found && rest != "" && (rest[0] == '=' || len(flag) == 2):
				values = append(values, strings.TrimPrefix(rest, "="))
			}
		}
	}
	return values
}
