package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bclaw/compiler"
)

// planFiles returns those named, or else those found, each once.
func planFiles(named []string, search compiler.Search) ([]string, error) {
	for _, glob := range search.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, usageError{fmt.Errorf("--exclude takes a glob, and %q is not one", glob)}
		}
	}
	paths := slices.DeleteFunc(slices.Clone(named), search.Excludes)
	if len(named) == 0 || search.Tracked {
		found, err := compiler.Discover(search)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		// Not filepath.Clean: through a symbolic link, "a/../b" is not "b".
		path = strings.TrimPrefix(filepath.ToSlash(path), "./")
		again := seen[path]
		seen[path] = true
		return again
	}), nil
}
