package compiler

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func TestOverlapAgreesWithMatching(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	// Two patterns of these segments that share any path share one of these.
	names := []string{"a", "b", "a.go", "b.go"}
	paths := slices.Clone(names)
	for i := 0; strings.Count(paths[i], "/") < 3; i++ {
		for _, name := range names {
			paths = append(paths, paths[i]+"/"+name)
		}
	}
	glob := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "**", "*.go", "a*o", "{a,b/a}"}), 1, 2),
		func(segments []string) string { return strings.Join(segments, "/") })
	rapid.Check(t, func(t *rapid.T) {
		a, b := glob.Draw(t, "a"), glob.Draw(t, "b")
		want := slices.ContainsFunc(paths, func(path string) bool {
			return doublestar.MatchUnvalidated(a, path) && doublestar.MatchUnvalidated(b, path)
		})
		if got := anyOverlap(alternatives(a), alternatives(b)); got != want {
			t.Fatalf("got %v", got)
		}
	})
}
