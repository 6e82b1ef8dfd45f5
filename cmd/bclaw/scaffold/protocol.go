package scaffold

import (
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"bclaw/compiler"
	"bclaw/lang"
	"bclaw/protocols"
)

// No Go code knows a protocol by name.
//
//go:embed default-protocol.txt
var defaultProtocol string

// DefaultProtocol names the protocol for a person who names none.
func DefaultProtocol() string { return strings.TrimSpace(defaultProtocol) }

// Protocol is a built-in protocol, with what a loop must bind.
type Protocol struct {
	Name, Description string
	Roles, Commands   []string
}

// LoadProtocol fails only for a name that no built-in protocol has.
func LoadProtocol(name string) (*Protocol, error) {
	outline := compiler.BuiltinOutline(name)
	if outline == nil {
		return nil, fmt.Errorf("--protocol takes %s, not %q", lang.OneOf(compiler.BuiltinProtocols()), name)
	}
	p := &Protocol{Name: name, Description: outline.Protocol.Description}
	for step := range outline.Protocol.Walk() {
		if phase := step.Phase; phase != nil && phase.Work != nil {
			p.Roles = appendNew(p.Roles, phase.Work.Role)
		} else if phase != nil {
			p.Commands = appendNew(p.Commands, phase.Run...)
		}
	}
	return p, nil
}

func appendNew(names []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// File is one to be written, by its path from the plan's folder.
type File struct{ Name, Text string }

// Eject returns a copy of the protocol, and then of each prompt that it reads.
// They get a folder to themselves, as protocols share prompts and a copy is there to be edited.
func (p *Protocol) Eject() []File {
	dir := path.Join(".bclaw/protocols", p.Name)
	// What is embedded can be read, and the built-in protocols name their prompts in full.
	source, _ := lang.ReadBuiltin(protocols.FS, p.Name+".hcl")
	files := []File{{path.Join(dir, p.Name+".hcl"), source.Text}}
	prompts, _ := fs.Glob(protocols.FS, "prompts/*")
	for _, name := range prompts {
		if strings.Contains(source.Text, strconv.Quote(name)) {
			text, _ := fs.ReadFile(protocols.FS, name)
			files = append(files, File{path.Join(dir, name), string(text)})
		}
	}
	return files
}
