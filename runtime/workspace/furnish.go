package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// furnish gives the worker a git folder of its own, unless the last one is untouched and up to date.
// The engine only ever deletes and writes this folder: it reads nothing in it and runs no git on it.
func (w *Worktree) furnish(ctx context.Context) error {
	if w.furnished != nil && !slices.ContainsFunc(w.furnished, func(it item) bool {
		s, err := lstat(it.name)
		return err != nil || s != it.stamp
	}) {
		return nil
	}
	w.furnished = nil
	template, err := w.repo.workerTemplate(ctx)
	if err != nil {
		return err
	}
	files := maps.Clone(template)
	files["HEAD"] = string(w.at.Commit) + "\n"
	files["index"] = string(w.tracked.index(w.repo.newHash(), w.table.stamp))
	files["info/exclude"] += "\n" + w.settledPatterns()

	gitDir := filepath.Join(w.Root, dotGit)
	if err := RemoveAll(gitDir); err != nil {
		return err
	}
	var made []item
	for _, name := range []string{"", "info", "objects", "objects/info", "refs"} {
		made = append(made, item{name: filepath.Join(gitDir, name)})
		err = errors.Join(err, os.Mkdir(filepath.Join(gitDir, name), 0o777))
	}
	for name, text := range files {
		if err == nil {
			made = append(made, item{name: filepath.Join(gitDir, name)})
			err = os.WriteFile(filepath.Join(gitDir, name), []byte(text), 0o666)
		}
	}
	for i := 0; i < len(made) && err == nil; i++ {
		made[i].stamp, err = lstat(made[i].name)
		w.table.fresh = append(w.table.fresh, &made[i].stamp)
	}
	w.table.age(w.clock)
	if err == nil {
		w.furnished = made
	}
	return err
}

var patternEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// settledPatterns hides what setup left from the worker's git status.
func (w *Worktree) settledPatterns() string {
	var patterns []string
	for path := range w.settled {
		dir := parent(path)
		if dir == "" || w.settled[dir].kind == 0 || len(w.tracked.under(dir)) > 0 {
			if w.settled[path].kind != settledFolder || len(w.tracked.under(path)) == 0 {
				patterns = append(patterns, "/"+patternEscapes.Replace(path)+"\n")
			}
		}
	}
	slices.Sort(patterns)
	return strings.Join(patterns, "")
}

func (r *Repo) workerTemplate(ctx context.Context) (map[string]string, error) {
	return r.template.get(func() (map[string]string, error) { return r.workerFiles(ctx) })
}

// workerFiles returns the files that every worker's git folder starts with: the user's objects, history,
// refs and rules, and none of the user's hooks.
func (r *Repo) workerFiles(ctx context.Context) (map[string]string, error) {
	settings, err := r.config(ctx)
	if err != nil {
		return nil, err
	}
	// Tags are for builds that call git describe, and branches for comparing.
	refs, err := r.git.output(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"config":                  r.workerConfig(settings),
		"objects/info/alternates": filepath.Join(r.CommonDir, "objects") + "\n",
		"packed-refs": strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(refs)), func(line string) bool {
			return strings.Contains(line, " refs/heads/bclaw/")
		}), ""),
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if text, err := os.ReadFile(filepath.Join(r.CommonDir, name)); err == nil {
			files[name] = string(text)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// workerConfig carries over the settings that decide how files and objects map to each other.
// It has no remote to push to; a partial clone's is there for fetching only.
func (r *Repo) workerConfig(user []setting) string {
	settings := []setting{
		{"core.repositoryformatversion", "0"}, {"core.bare", "false"}, {"core.filemode", "true"}, {"core.symlinks", "true"},
		{"core.fsmonitor", ""}, {"core.sparsecheckout", "false"}, {"gc.auto", "0"}, {"maintenance.auto", "false"},
		{"commit.gpgsign", "false"}, {"tag.gpgsign", "false"},
		{"user.name", cmp.Or(lookup(user, "user.name"), authorName)},
		{"user.email", cmp.Or(lookup(user, "user.email"), authorEmail)},
	}
	if r.objectFormat != "sha1" {
		settings[0].value = "1"
		settings = append(settings, setting{"extensions.objectformat", r.objectFormat})
	}
	for _, s := range user {
		if s.converts() || s.key == "core.excludesfile" {
			settings = append(settings, s)
		}
		if remote, ok := strings.CutSuffix(s.key, ".promisor"); ok && s.value == "true" {
			settings = append(settings, s, setting{remote + ".url", lookup(user, remote+".url")}, setting{remote + ".pushurl", os.DevNull})
		}
	}
	var text strings.Builder
	for _, s := range settings {
		dot := strings.LastIndexByte(s.key, '.')
		section, subsection, nested := strings.Cut(s.key[:dot], ".")
		if nested {
			section += " " + quote(subsection)
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", section, s.key[dot+1:], quote(s.value))
	}
	return text.String()
}
