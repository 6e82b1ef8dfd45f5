package compiler

import (
	"io/fs"
	"strings"
	"sync"

	"bclaw/lang"
	"bclaw/policies"
	"bclaw/protocols"
)

// library maps the name of each built-in declaration to a function that parses
// it, once. The blocks are shared by every check, and never changed.
type library map[string]func() *lang.Block

var builtins = sync.OnceValue(func() map[lang.Kind]library {
	return map[lang.Kind]library{
		lang.Protocol: libraryOf(protocols.FS, lang.Protocol),
		lang.Policy:   libraryOf(policies.FS, lang.Policy),
	}
})

// libraryOf panics on a faulty file, which no input can cause: a test loads them all.
func libraryOf(files fs.FS, kind lang.Kind) library {
	names, _ := fs.Glob(files, "*.hcl") // it fails only on a bad pattern
	lib := library{}
	for _, file := range names {
		name := strings.TrimSuffix(file, ".hcl")
		lib[name] = sync.OnceValue(func() *lang.Block {
			src, err := lang.ReadBuiltin(files, file)
			if err != nil {
				panic(err)
			}
			program, faults := lang.Load(src, nil)
			for b := range program.Top.All(kind) {
				if b.Name() == name && len(faults) == 0 {
					return b
				}
			}
			panic(src.Name + " is faulty, or does not declare " + name)
		})
	}
	return lib
}
