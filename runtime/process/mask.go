package process

import (
	"bytes"
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/runtime/paths"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	masked = "[masked]"
	// A shorter value is too likely to be an ordinary word. So masking never lengthens a text.
	minSecret = len(masked)
	// No credential is taken to be longer, so this much context settles whether a byte is in one.
	maxSecret = 8 << 10
)

// A Masker hides credentials in text. The nil Masker knows only their shapes.
type Masker struct {
	values     []string // none holds a line break
	valuesOnly bool
}

// NewMasker returns a Masker that also knows the credentials in env.
func NewMasker(env []string) *Masker {
	m := &Masker{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if namesCredential(name) && !isFile(value) {
			m.learn(value)
		}
		if strings.HasPrefix(strings.TrimSpace(value), "{") || strings.HasSuffix(name, "_HEADERS") {
			m.learnSettings(value)
		}
		if !strings.Contains(value, "@") {
			continue
		}
		if address, err := url.Parse(value); err == nil {
			password, _ := address.User.Password()
			_, escaped, _ := strings.Cut(address.User.String(), ":")
			m.learn(password)
			m.learn(escaped)
		}
	}
	slices.Sort(m.values)
	m.values = slices.Compact(m.values)
	return m
}

// isFile tells the path of a credential from the credential.
func isFile(value string) bool { return filepath.IsAbs(value) && paths.Exists(value) }

func namesCredential(name string) bool {
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	for word := range strings.SplitSeq(strings.ToUpper(name), "_") {
		if slices.Contains([]string{"AUTH", "AUTHORIZATION", "PASS", "PAT", "COOKIE"}, word) {
			return true
		}
		for _, end := range []string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"} {
			if strings.HasSuffix(strings.TrimSuffix(word, "S"), end) {
				return true
			}
		}
	}
	return false
}

// learn adds each line of value, as it is and as an agent's JSON stream has it.
func (m *Masker) learn(value string) {
	for line := range strings.Lines(value) {
		for piece := range slices.Chunk([]byte(strings.TrimSpace(line)), maxSecret/6) { // JSON may take six bytes for one
			if len(piece) >= minSecret {
				quoted, _ := jsontext.AppendQuote(nil, piece)
				m.values = append(m.values, string(piece), string(quoted[1:len(quoted)-1]))
			}
		}
	}
}

// ValuesOnly returns a Masker that knows the same credentials, and no shapes.
func (m *Masker) ValuesOnly() *Masker { return &Masker{values: m.values, valuesOnly: true} }

// Mask returns s with each credential replaced.
func (m *Masker) Mask(s string) string { return string(m.Overwrite([]byte(s))) }

// Overwrite is Mask in place, for a text that is too long to copy.
func (m *Masker) Overwrite(text []byte) []byte {
	return replace(text[:0], text, m.find(text), 0, len(text))
}

// part masks text[from:to]. The rest of text reveals credentials that cross either end.
func (m *Masker) part(text []byte, from, to int) []byte {
	return replace(nil, text, m.find(text), from, to)
}

func replace(out, text []byte, spans []span, from, to int) []byte {
	out = slices.Grow(out, to-from)
	for _, s := range spans {
		start, end := max(s.start, from), min(s.end, to)
		if start < end {
			out = append(append(out, text[from:start]...), masked[:min(len(masked), end-start)]...)
			from = end
		}
	}
	return append(out, text[from:to]...)
}

type span struct{ start, end int }

const (
	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	tokenChars   = alphanumeric + "_-"
)

// shapes are well-known tokens: a prefix, then at least so many of some characters.
var shapes = []struct {
	prefix, chars string
	least         int
}{
	{"sk-", tokenChars, 20}, {"sk_live_", alphanumeric, 16}, {"rk_live_", alphanumeric, 16},
	{"ghp_", alphanumeric, 30}, {"gho_", alphanumeric, 30}, {"ghu_", alphanumeric, 30},
	{"ghs_", alphanumeric, 30}, {"ghr_", alphanumeric, 30}, {"github_pat_", tokenChars, 30},
	{"glpat-", tokenChars + ".", 20}, {"xoxb-", tokenChars, 20}, {"xoxp-", tokenChars, 20},
	{"AKIA", alphanumeric[26:], 16}, {"ASIA", alphanumeric[26:], 16},
	{"AIza", tokenChars, 35}, {"ya29.", tokenChars + ".", 30},
	{"npm_", alphanumeric, 36}, {"pypi-AgE", tokenChars, 30}, {"hf_", alphanumeric, 30},
	{"eyJhbGci", tokenChars + ".", 30}, {"Bearer ", tokenChars + ".~+/=", 20},
	{"PRIVATE KEY-----", alphanumeric + "+/=\\\r\n", 0},
}

// find returns where text has credentials, in order, and merged where they overlap.
func (m *Masker) find(text []byte) []span {
	var spans []span
	each := func(prefix string, end func(start int) int) {
		for at := 0; ; {
			i := bytes.Index(text[at:], []byte(prefix))
			if i < 0 {
				return
			}
			start := at + i
			if at = end(start); at-start >= minSecret {
				spans = append(spans, span{start, at})
			} else {
				at = start + 1
			}
		}
	}
	if m != nil {
		for _, value := range m.values {
			each(value, func(start int) int { return start + len(value) })
		}
	}
	for _, shape := range shapes {
		if m != nil && m.valuesOnly {
			break
		}
		each(shape.prefix, func(start int) int {
			if shape.prefix == "sk-" && endsInWord(text[:start]) { // as in "task-" or "disk-"
				return start
			}
			body := text[start+len(shape.prefix) : min(len(text), start+maxSecret)]
			n := len(body) - len(bytes.TrimLeft(body, shape.chars))
			if n < shape.least {
				return start
			}
			// A last backslash escapes what follows it, and JSON would break without it.
			return start + len(shape.prefix) + len(bytes.TrimRight(body[:n], `\`))
		})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// endsInWord reports whether text ends in a letter with which "sk" makes a word.
// The n of a JSON line break and the m of a colour code are not among them.
func endsInWord(text []byte) bool {
	return len(text) > 0 && strings.IndexByte("aeiou", text[len(text)-1]) >= 0
}
