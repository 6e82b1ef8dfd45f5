package process

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxSettings bounds a file that is searched for credentials.
const maxSettings = 1 << 20

// WithFiles returns a Masker that also knows the credentials in some files of settings. One that cannot be read has none.
func (m *Masker) WithFiles(paths []string) *Masker {
	more := &Masker{values: slices.Clone(m.values), valuesOnly: m.valuesOnly}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxSettings {
			text, _ := os.ReadFile(path)
			more.learnSettings(string(text))
		}
	}
	slices.Sort(more.values)
	more.values = slices.Compact(more.values)
	return more
}

// setting matches a name and a one-word value, as JSON, TOML, .env files and HTTP headers all write them.
var setting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w-]+)["']?[ \t]*[:=][ \t]*["']?(?:(?:Bearer|Basic) )?([^\s"',{}\[\]\\]+)`)
})

// learnSettings adds the values whose names speak of a credential.
func (m *Masker) learnSettings(text string) {
	for _, found := range setting().FindAllStringSubmatch(text, -1) {
		name, value := strings.ReplaceAll(found[1], "-", "_"), found[2]
		// OpenCode's two tokens go by these names, and codex's env_key names a variable.
		secret := namesCredential(name) || name == "access" || name == "refresh"
		if secret && name != "env_key" && !isFile(value) {
			m.learn(value)
		}
	}
}
