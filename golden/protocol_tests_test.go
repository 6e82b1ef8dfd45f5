package golden

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"testing"

	"bclaw/protocols"
)

// Each is run alone, so that no protocol's branches are taken by another's tests.
func TestBuiltInProtocolsPassTheirTestsAndTakeEveryBranch(t *testing.T) {
	dependOnSources(t)
	for _, name := range builtInProtocols(t) {
		// The protocol is named too, so its branches count even if the tests were to be of something else.
		cmd := exec.Command(filepath.Join(binDir, "bclaw"), "test", "--strict", "../protocols/"+name+".hcl", "../protocols/tests/"+name+".hcl")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
	if _, err := fs.Stat(protocols.FS, "tests"); err == nil {
		t.Error("the tests are embedded, which only makes the binary larger")
	}
}
