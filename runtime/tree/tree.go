// Package tree names the git objects that evidence is bound to.
package tree

// ID is a git tree id: the identity of a set of files, with their modes and symlinks.
type ID string

// Commit is a git commit id.
type Commit string

// Snapshot is a tree and the commit that holds it.
type Snapshot struct {
	Commit Commit `json:"commit"`
	Tree   ID     `json:"tree"`
}
