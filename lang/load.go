package lang

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

// Program is a file with all that it imports. They share one name space.
type Program struct {
	// Top holds the declarations of every file. It is Partial if some could not be read.
	Top  *Block
	Root *Source
	// Imports holds the other files of declarations, and Inputs those that expressions read.
	Imports, Inputs []*Source
	// Symbols holds the variables and locals, in source order.
	Symbols []*Symbol
}

// loader holds the state of one Load.
type loader struct {
	Program
	faults  Diagnostics
	vars    map[string]string
	unsaved Unsaved
	// blocks gathers the top-level blocks of every file.
	blocks []*rawBlock
	// loading maps each file met, by its real path, to whether its imports are still being followed.
	loading map[string]bool
	symbols map[symbolKey]*Symbol
	inputs  map[string]*Source
	// meter is nil in a worker, whose watcher reads current.
	meter   *meter
	current atomic.Pointer[Range]
}

func (l *loader) load(root *Source) (*Program, Diagnostics) {
	l.Root, l.Top = root, &Block{Spec: File.Spec(), Range: root.Whole()}
	l.file(root)
	if len(l.blocks) == 0 && len(l.faults) == 0 && !l.Top.Partial {
		l.faults.Add(MissingField, root.Whole(), "the file is empty: it declares nothing").Hintf("declare a loop or a protocol")
	}
	l.declareSymbols()
	decoder{&l.faults}.blocks(l.blocks, l.Top)
	return &l.Program, l.faults
}

func (l *loader) file(src *Source) {
	raw := l.parse(src)
	if raw == nil {
		l.Top.Partial = true
		return
	}
	top := &Block{Spec: l.Top.Spec}
	decoder{&l.faults}.attrs(raw, top)
	l.Top.Partial = l.Top.Partial || top.Partial
	if imports := top.Written("imports"); imports != nil {
		if l.loading == nil {
			l.loading = map[string]bool{RealPath(src.Name): true}
		}
		for _, item := range imports.Items {
			l.follow(src, item)
		}
	}
	l.blocks = append(l.blocks, raw.blocks...)
}

// parse picks the front end. It returns nil if the file's structure is in doubt.
func (l *loader) parse(src *Source) *rawBlock {
	defer l.busy(src.Whole())()
	switch {
	case src.IsCUE():
		return l.parseCUE(src)
	case !l.meter.afford(len(src.Text)):
		return nil
	}
	return l.parseHCL(src)
}

// follow loads one item of the imports of from.
func (l *loader) follow(from *Source, item *Value) {
	if item.Unknown {
		l.Top.Partial = true
		return
	}
	path := from.Resolve(item.text)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		l.importFile(path, item.Range)
		return
	}
	entries, err := l.unsaved.list(path)
	entries = slices.DeleteFunc(entries, func(name string) bool { return strings.HasPrefix(name, ".") || !IsPlanName(name) })
	if err != nil {
		l.refuseImport(UnknownReference, item.Range, err.Error())
	} else if len(entries) == 0 {
		l.refuseImport(UnknownReference, item.Range, "this folder holds no .hcl or .cue file")
	}
	self := RealPath(from.Name)
	for _, entry := range entries {
		if file := filepath.Join(path, entry); RealPath(file) != self {
			l.importFile(file, item.Range)
		}
	}
}

func (l *loader) importFile(path string, at Range) {
	id := RealPath(path)
	if loading, met := l.loading[id]; met {
		if loading {
			l.faults.Add(ImportCycle, at, "%q imports itself, by way of this import", path).
				Hintf("remove this import: the files of a plan already share their declarations")
		}
		return
	}
	src, err := l.unsaved.read(path, MaxFileSize)
	if err != nil {
		l.refuseImport(err.code, at, err.text)
		return
	}
	l.Imports = append(l.Imports, src)
	l.loading[id] = true
	l.file(src)
	l.loading[id] = false
}

func (l *loader) refuseImport(code Code, at Range, why string) {
	l.faults.Add(code, at, "%s", why).Hintf("an import is a file or a folder, relative to the file that names it")
	l.Top.Partial = true
}

// input reads a file for an expression in from, once.
func (l *loader) input(from *Source, path string) (*Source, error) {
	if from.IsBuiltin() {
		return ReadBuiltin(from.embedded, path)
	}
	path = from.Resolve(path)
	if l.inputs[path] == nil && l.meter.afford(nodePrice) {
		src, err := l.unsaved.read(path, MaxFileSize)
		if err != nil {
			return nil, err
		}
		if l.inputs == nil {
			l.inputs = map[string]*Source{}
		}
		l.inputs[path] = src
		l.Inputs = append(l.Inputs, src)
	}
	if src := l.inputs[path]; src != nil && l.meter.afford(len(src.Text)) {
		return src, nil
	}
	return &Source{Name: path}, nil // the load is abandoned
}
