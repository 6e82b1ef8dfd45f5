package protect

import (
	"path"
	"slices"
	"strings"
)

// runner is a program that takes its instructions from a file of the tree.
type runner struct {
	names, files        []string
	fileFlags, dirFlags []string
	// everywhere holds the words that run the scripts of a workspace's other packages.
	everywhere []string
	manifest   bool
	// mixed is set if a recipe's arguments can look like the runner's own flags.
	mixed bool
	// fileGoals is set if its operands can name files.
	fileGoals bool
}

var runners = []runner{
	{
		names: []string{"make", "gmake"}, files: []string{"GNUmakefile", "Makefile"},
		fileFlags: []string{"-f", "--file", "--makefile"}, dirFlags: []string{"-C", "--directory"}, fileGoals: true,
	},
	{
		names: []string{"just"}, files: []string{"justfile", ".justfile"},
		fileFlags: []string{"-f", "--justfile"}, mixed: true,
	},
	{
		names:     []string{"task", "go-task"},
		files:     []string{"Taskfile.yml", "Taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"},
		fileFlags: []string{"-t", "--taskfile"}, dirFlags: []string{"-d", "--dir"},
	},
	{
		// Their settings can name another shell for the scripts.
		names: []string{"npm", "yarn", "pnpm", "bun"}, files: []string{".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml"},
		dirFlags: []string{"--prefix", "--cwd", "-C", "--dir"}, manifest: true,
		everywhere: []string{"-w", "-ws", "--workspace", "--workspaces", "workspace", "workspaces", "-r", "--recursive", "-F", "--filter"},
	},
}

func (d *dependencies) addRunner(r runner, args []string, dir string) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	d.allManifests = d.allManifests || slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(r.everywhere, flag)
	})
	for _, other := range flagValues(args, r.dirFlags) {
		dir = path.Join(dir, other)
	}
	for _, arg := range args {
		if r.fileGoals && isOperand(arg) {
			d.goals = append(d.goals, path.Join(dir, arg))
		}
	}
	files := flagValues(args, r.fileFlags)
	for _, file := range files {
		d.runnerFiles = append(d.runnerFiles, path.Join(dir, file))
	}
	// All but make look in the folders above too, and there a Makefile is often included.
	for ; len(files) == 0 || r.mixed; dir = path.Dir(dir) {
		for _, file := range r.files {
			d.runnerFiles = append(d.runnerFiles, path.Join(dir, file))
		}
		if r.manifest {
			d.manifests = append(d.manifests, path.Join(dir, manifestName))
		}
		if path.Clean(dir) == path.Dir(dir) {
			return
		}
	}
}

// switches are short flags with no value, which are often written as one word with the next flag.
const switches = "BSkrsv"

// flagValues returns the values of the flags, written "-f x", "-fx", "-sf x" or "--file=x".
func flagValues(args, flags []string) (values []string) {
	for i, arg := range args {
		if letters, ok := strings.CutPrefix(arg, "-"); ok {
			arg = "-" + strings.TrimLeft(letters, switches)
		}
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
