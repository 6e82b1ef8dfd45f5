package eval

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"bclaw/runtime/authority"
	"bclaw/runtime/protect"
)

// Cairnkeep's two files cannot say what an adapter may change or where it may write, since Cairnkeep
// stops nothing. This is what an experiment with Infer makes of them.

// judgingWords mark a script as a verifier even if its task names it, as in "make check.sh pass".
var judgingWords = strings.Fields("test check verif spec judge grad valid assert eval scor lint accept expect suite run build ci")

func looksLikeVerifier(name string) bool {
	name = strings.ToLower(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(judgingWords, func(word string) bool {
		// The short ones occur by chance inside other words.
		return len(word) > 3 && strings.Contains(name, word) || slices.Contains(words, word)
	})
}

// mentions reports whether prose has a file's name as a word of its own.
func mentions(prose, name string) bool {
	words := strings.FieldsFunc(prose, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
	return path.Ext(name) != "" && slices.ContainsFunc(words, func(word string) bool { return strings.TrimRight(word, ".") == path.Base(name) })
}

// subjects returns the source's files that verify runs as the work to be judged: every task that runs one asks for it by name.
func (p *Plan) subjects() (names []string) {
	asked := map[string]bool{}
	for _, t := range p.tasks {
		for _, name := range protect.Programs(commandLine(t.Verify), t.Workspace.Path) {
			soFar, seen := asked[name]
			asked[name] = (soFar || !seen) && mentions(t.Input, name)
		}
		if t.verify.script != "" {
			for _, name := range p.source.names(t.verify.script) {
				asked[name] = false
			}
		}
	}
	for name, always := range asked {
		if kind, there := p.source.types[name]; always && there && kind.IsRegular() && !looksLikeVerifier(name) && !covered(name, p.reach.shared) {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

// toolSuffixes end the names of variables that say where programs and their settings are.
var toolSuffixes = []string{"PATH", "ROOT", "HOME", "PREFIX", "ENV", "PWD", "TMPDIR", "RUNTIME_DIR"}

// scratchFolders returns the temporary folders that the environment names: that is how an adapter is told where its log goes.
// None overlaps the home, a checkout, a program, a verifier or a secret.
func (p *Plan) scratchFolders() (folders []string) {
	device, err := authority.ThisDevice()
	if err != nil {
		return nil
	}
	r, temporary := &p.reach, []string{realPath(os.TempDir()), realPath("/tmp"), realPath("/var/tmp")}
	taken := slices.Concat(r.secret, r.verifiers, r.protected, []string{device.Dir})
	for _, entry := range environ(nil) {
		name, value, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(toolSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			taken = append(taken, slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return !filepath.IsAbs(dir) })...)
		} else if info, err := os.Stat(value); err == nil && info.IsDir() && filepath.IsAbs(value) {
			folders = append(folders, realPath(value))
		}
	}
	for i, name := range taken {
		taken[i] = realPath(name)
	}
	return sortedSet(slices.DeleteFunc(folders, func(folder string) bool {
		return !covered(folder, temporary) || slices.Contains(temporary, folder) || slices.ContainsFunc(taken, func(name string) bool {
			return covered(name, []string{folder}) || covered(folder, []string{name}) && !slices.Contains(temporary, name)
		})
	}))
}

// Subjects lists the files that were inferred to be the adapter's work, although verify runs them.
func (p *Plan) Subjects() []string { return p.reach.subjects }

// Scratch lists the folders that were inferred to be open to every program.
func (p *Plan) Scratch() []string { return p.reach.scratch }

// Unverifiable says why the first task whose verifier cannot start will have no verdict. It is nil without Infer.
func (p *Plan) Unverifiable() error {
	for i, t := range p.tasks {
		if t.verify.unfound != nil {
			return p.exp.Tasks.BlameTask(i, t.verify.unfound.Error(), "verify", "program")
		}
	}
	return nil
}
