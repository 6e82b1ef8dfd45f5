package patch

import (
	"fmt"
	"io/fs"

	"bclaw/compiler/plan"
	"bclaw/runtime/store"
)

// Outcome is how an application or a rollback ended.
type Outcome string

// The outcomes. Only after Manual can the checkout hold a part of a proposal.
const (
	Applied  Outcome = "applied"
	Refused  Outcome = "refused"
	Restored Outcome = "restored"
	Manual   Outcome = "manual_resolution"
)

// Result is decided once for an application, and once for its rollback.
type Result struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitzero"`
	// Steps tell a person how to finish what ended as Manual.
	Steps []string `json:"steps,omitempty"`
}

// intent is published once every backup is durable, and before the checkout is touched.
type intent struct {
	Proposal plan.Digest `json:"proposal_digest"`
	Entries  []entry     `json:"files"`
}

// entry names a file's two images. Each digest is also the name of a blob.
type entry struct {
	Path   string      `json:"path"`
	Perm   fs.FileMode `json:"permissions"`
	Before plan.Digest `json:"backup,omitzero"`
	After  plan.Digest `json:"post_image_digest"`
}

func (e entry) after() image { return image{e.After, e.Perm} }

func (e entry) before() image {
	if e.Before == "" {
		return image{}
	}
	return image{e.Before, e.Perm}
}

// The ledger's cells, in the order in which they are published.
const (
	applyBegun    = "apply.begun"
	applyEnded    = "apply.ended"
	rollbackBegun = "rollback.begun"
	rollbackEnded = "rollback.ended"
)

func cell[T any](a *Applier, name string) store.Cell[T] {
	return store.Cell[T]{Dir: a.Ledger, Name: name, Keys: a.Keys}
}

func (a *Applier) end(name string, result Result) (*Result, error) {
	held, _, err := cell[Result](a, name).Decide(&result)
	return held, err
}

// manual ends with a step for each file, from what it holds now.
func (a *Applier) manual(name string, entries []entry, reason error) (*Result, error) {
	result := Result{Outcome: Manual, Reason: reason.Error()}
	for _, e := range entries {
		found, err := a.look(e)
		if err != nil && !isConflict(err) {
			return nil, err
		}
		backup, applied := a.Blobs.Path(e.Before.Hex()), a.Blobs.Path(e.After.Hex())
		var step string
		switch {
		case err == nil && found == e.before():
			step = "is as it was before the proposal: leave it"
		case found == e.after() && e.Before == "":
			step = "was created by the proposal, and is unedited: delete it"
		case found == e.after():
			step = "holds the proposal's text, unedited: copy " + backup + " over it"
		case e.Before == "":
			step = "was created by the proposal, and then changed: delete it unless you want the change. The proposal's text is " + applied
		case found.digest == "":
			step = "is gone, or is no longer a plain file: if you want it back, its original text is " + backup
		default:
			step = fmt.Sprintf("was edited later: 'git merge-file FILE %s %s' takes the proposal out and keeps the edit", applied, backup)
		}
		result.Steps = append(result.Steps, e.Path+" "+step)
	}
	return a.end(name, result)
}
