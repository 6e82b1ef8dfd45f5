package scaffold

import (
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"bclaw/lang"
	"bclaw/protocols"
)

// No Go code knows a protocol by name.
//
//go:embed default-protocol.txt
var defaultProtocol string

// DefaultProtocol names the protocol for a person who names none.
func DefaultProtocol() string { return strings.TrimSpace(defaultProtocol) }

// ProtocolNames lists the built-in protocols.
func ProtocolNames() []string {
	names, _ := fs.Glob(protocols.FS, "*.hcl") // it fails only on a bad pattern
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".hcl")
	}
	slices.Sort(names)
	return names
}

// Protocol is a built-in protocol, with what a loop must bind.
type Protocol struct {
	Name, Description string
	Roles, Commands   []string

	text string
}

// LoadProtocol fails only for a name that no built-in protocol has.
func LoadProtocol(name string) (*Protocol, error) {
	source, err := lang.ReadBuiltin(protocols.FS, name+".hcl")
	if err != nil {
		return nil, fmt.Errorf("--protocol takes %s, not %q", lang.OneOf(ProtocolNames()), name)
	}
	program, _ := lang.Load(source, nil) // a test loads them all
	declared := program.Top.Only(lang.Protocol)
	p := &Protocol{Name: name, Description: declared.Get("description").String(), text: source.Text}
	p.gather(declared)
	return p, nil
}

func (p *Protocol) gather(block *lang.Block) {
	if role := block.Written("role"); role != nil && !slices.Contains(p.Roles, role.String()) {
		p.Roles = append(p.Roles, role.String())
	}
	for _, command := range block.Written("run").List() {
		if !slices.Contains(p.Commands, command.String()) {
			p.Commands = append(p.Commands, command.String())
		}
	}
	for _, inner := range block.Blocks {
		p.gather(inner)
	}
}

// File is one to be written, by its path from the plan's folder.
type File struct{ Name, Text string }

// Eject returns a copy of the protocol, and then of each prompt that it reads.
// They get a folder to themselves, as protocols share prompts and a copy is there to be edited.
func (p *Protocol) Eject() []File {
	dir := path.Join(".bclaw/protocols", p.Name)
	files := []File{{path.Join(dir, p.Name+".hcl"), p.text}}
	// What is embedded can be read, and the built-in protocols name their prompts in full.
	prompts, _ := fs.Glob(protocols.FS, "prompts/*")
	for _, name := range prompts {
		if strings.Contains(p.text, strconv.Quote(name)) {
			text, _ := fs.ReadFile(protocols.FS, name)
			files = append(files, File{path.Join(dir, name), string(text)})
		}
	}
	return files
}
