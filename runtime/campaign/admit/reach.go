package admit

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/paths"
)

// reach refuses what would hand the adapter its own verdict, or the checkout.
func (in *inspection) reach() {
	how := in.form.Evaluation
	for _, name := range how.Editable {
		at := field{"evaluation", "editable", name}
		if glob, verifies := covering(how.Verifier, name); verifies {
			in.flaw(plan.FlawSurface, at, "take it out of one of the lists", "%q cannot be editable: %q makes it a part of the verifier", name, glob)
		} else if plain := path.Clean(name); plain != name || plain == "." {
			in.flaw(plan.FlawValue, at, "name a file or a folder, in its plainest form", "%q cannot be editable", name)
		}
	}
	for i, folder := range Writable(in.form) {
		at := field{"evaluation", "writable", how.Writable[i]}
		if !filepath.IsAbs(folder) {
			in.flaw(plan.FlawValue, at, `start it with "/" or "~/"`, "the writable path %q is relative", at.key)
			continue
		}
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			folder = resolved
		}
		for _, own := range append(in.repo.Checkouts(), in.repo.CommonDir) {
			if inside(folder, own) || inside(own, folder) {
				in.flaw(plan.FlawSurface, at, "name a folder apart from it, such as a build cache", "the writable path %q overlaps the repository", at.key)
				break
			}
		}
	}
}

func inside(folder, name string) bool {
	_, below := paths.Below(folder, name)
	return below
}

// Writable returns a form's writable paths, with "~/" as the operator's home.
func Writable(form *plan.Campaign) (paths []string) {
	for _, name := range form.Evaluation.Writable {
		if rest, found := strings.CutPrefix(name, "~/"); found {
			home, _ := os.UserHomeDir() // without one the path stays relative, and is refused
			name = filepath.Join(home, rest)
		}
		paths = append(paths, name)
	}
	return paths
}
