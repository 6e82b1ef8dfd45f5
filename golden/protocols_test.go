package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// builtInProtocols returns the names of the files in protocols/, which are those of their protocols.
func builtInProtocols(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob("../protocols/*.hcl")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no built-in protocols: %v", err)
	}
	for i, name := range names {
		names[i] = strings.TrimSuffix(filepath.Base(name), ".hcl")
	}
	return names
}

func TestEveryProtocolHasBothEndings(t *testing.T) {
	for _, name := range builtInProtocols(t) {
		script, err := os.ReadFile(filepath.Join("script", "protocols", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{`protocol = "` + name + `"`, "\nends completed ", "\nends blocked/"} {
			if !strings.Contains(string(script), want) {
				t.Errorf("the script for %s lacks %q", name, want)
			}
		}
	}
}
