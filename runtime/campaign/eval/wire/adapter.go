package wire

import (
	"path/filepath"

	"bclaw/compiler/plan"
)

// Adapter names the program that does the tasks.
type Adapter struct {
	Version       int     `json:"schema_version"`
	ID            string  `json:"id"`
	Command       Command `json:"command"`
	TurnSemantics struct {
		ID          string `json:"id"`
		Description string `json:"description"`
	} `json:"turn_semantics"`
	// Path is absolute. Digest is of the canonical JSON.
	Path   string      `json:"-"`
	Digest plan.Digest `json:"-"`
	root   *node
}

// LoadAdapter reads a file.
func LoadAdapter(file string) (*Adapter, error) {
	data, err := readFile(file, "adapter")
	if err != nil {
		return nil, err
	}
	return ParseAdapter(file, data)
}

// ParseAdapter reads data as if it were at that path. A fault in the data is an *Error.
func ParseAdapter(file string, data []byte) (_ *Adapter, err error) {
	root := parse(file, data)
	root.top("id", "command", "turn_semantics")
	a := &Adapter{Version: Version, ID: root.get("id").str(identifier), Command: readCommand(root.get("command")), root: root}
	turns := root.get("turn_semantics").object("id", "description")
	a.TurnSemantics.ID, a.TurnSemantics.Description = turns.get("id").str(identifier), turns.get("description").str(prose(1, 1024))
	if root.doc.fault != nil {
		return nil, root.doc.fault
	}
	a.Digest = plan.DigestOf(a)
	a.Path, err = filepath.Abs(file)
	return a, err
}

// BlameProgram returns an error at the adapter's program.
func (a *Adapter) BlameProgram(problem string) error {
	return a.root.blameAt(problem, "command", "program")
}
