package wire

import (
	"strings"
	"testing"
)

func TestAnAdapterSeesTheCatalogueThatWasSet(t *testing.T) {
	for _, set := range []Capabilities{{}, {{"a.b", false}, {"c", true}}, DefaultCapabilities()} {
		env := map[string]string{}
		for _, setting := range set.Environ() {
			name, value, _ := strings.Cut(setting, "=")
			env[name] = value
		}
		if seen := CapabilitiesIn(func(name string) string { return env[name] }); seen.Digest() != set.Digest() {
			t.Errorf("%v is seen as %v", set, seen)
		}
	}
}
