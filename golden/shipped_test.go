package golden

import (
	"os"
	"path"
	"slices"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestShippedPlansAreClean(t *testing.T) {
	dependOnSources(t)
	glob := func(pattern string) []string {
		names, err := doublestar.Glob(os.DirFS(".."), pattern+".{hcl,cue}", doublestar.WithFailOnIOErrors())
		if err != nil || len(names) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		return names
	}
	// A built-in file stands alone. An example's files go together, since one may import another.
	groups := map[string][]string{}
	for _, name := range slices.Concat(glob("protocols/**/*"), glob("policies/**/*")) {
		groups[name] = []string{name}
	}
	for _, name := range glob("examples/**/*") {
		example := name
		for path.Dir(example) != "examples" {
			example = path.Dir(example)
		}
		groups[example] = append(groups[example], name)
	}
	for group, names := range groups {
		if out, status := checkIn(t, "..", append(names, "--strict")...); status != 0 {
			t.Errorf("%s:\n%s", group, out)
		}
	}
}
