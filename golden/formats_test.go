package golden

import (
	"flag"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var remake = flag.Bool("remake", false, "make the fixtures in formats/ again")

// TestRemakeFormats is no part of -update: fixtures that followed the code would prove nothing.
func TestRemakeFormats(t *testing.T) {
	if !*remake {
		t.Skip("formats/make.txtar says when to give -remake")
	}
	testscript.Run(t, testscript.Params{Files: []string{"formats/make.txtar", "formats/make-campaign.txtar"}, Setup: setup, Cmds: scriptCommands})
}
