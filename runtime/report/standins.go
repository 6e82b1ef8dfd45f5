package report

import (
	"path"
	"slices"
	"strings"
)

// Runners report some things as tests that are none. Kept as a test, a file that
// fails to load on the baseline would seem to vanish once it is mended, and a
// file with no tests in it would count as a pass.

// isNodeFile reports whether a top-level result of node's runner names a file.
// It does so only for one that failed by itself, or that declared no test.
func isNodeFile(name string) bool {
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"}, path.Ext(name)) &&
		(path.IsAbs(name) || strings.Contains(name, "test") && !strings.Contains(name, " "))
}

// silentFile records such a result. Node does not say which file a test is from, so none is ever known to be unbuilt.
func (b *builder) silentFile(name string, status Status) {
	if status == Failed {
		b.silent(name, blocked)
	} else {
		b.silent(name, hollow)
	}
}

// collectionFailure is pytest's message for a module that it cannot import.
const collectionFailure = "collection failure"

// isSetupFailure reports whether a failed result stands for a hook or a suite.
func isSetupFailure(class, name, message string) bool {
	return message == collectionFailure ||
		class == "" && name == "TestMain" || // gotestsum
		class == "Test suite failed to run" || // jest
		class != "" && (name == "" || name == "initializationError") || // JUnit
		strings.Contains(name, ` all" hook`) || strings.Contains(name, ` each" hook`) // mocha
}
