package tree

import (
	"fmt"
	"slices"
	"strings"
)

// Change is one path that differs. Paths are slash-separated, from the root of the tree.
type Change struct {
	Path string
	Kind ChangeKind
}

// ChangeKind says what became of a path.
type ChangeKind string

// Modified covers a change of content, mode or type.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
	// Reconverted is a file that is the same in git, and that is checked out differently.
	Reconverted ChangeKind = "changed by .gitattributes"
)

// Tracked returns the changes to paths that the tree already had.
func Tracked(changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Kind == Added })
}

// Describe names changes in a line.
func Describe(changes []Change) string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = fmt.Sprintf("%s (%s)", c.Path, c.Kind)
	}
	return List(names)
}

// List joins the first few of many names, and counts the rest.
func List(names []string) string {
	const most = 10
	list := strings.Join(names[:min(most, len(names))], ", ")
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return fmt.Sprintf("%.2000s", list)
}
