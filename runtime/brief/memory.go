package brief

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bclaw/compiler/plan"
)

// Memory is a project's notes, read as they are first needed.
type Memory struct {
	files fs.FS
	globs map[string][]string
	notes map[string][]note
}

// note is a file of memory, or one headed part of it.
type note struct {
	id, text string
	terms    map[string]int
	length   int
}

// NewMemory reads categories, given by their globs, from a repository's files.
func NewMemory(files fs.FS, globs map[string][]string) *Memory {
	return &Memory{files, globs, map[string][]note{}}
}

// Recall returns every note of the categories, those that best match the query first.
func (m *Memory) Recall(categories []string, query string) (string, error) {
	if slices.Contains(categories, plan.AnyCategory) {
		categories = slices.Sorted(maps.Keys(m.globs))
	}
	var notes []note
	seen := map[string]bool{}
	for _, category := range categories {
		found, err := m.category(category)
		if err != nil {
			return "", fmt.Errorf("reading the memory %q: %w", category, err)
		}
		for _, n := range found {
			if !seen[n.id] {
				seen[n.id], notes = true, append(notes, n)
			}
		}
	}
	var out strings.Builder
	for _, n := range rank(notes, query) {
		fmt.Fprintf(&out, "[%s]\n%s\n\n", n.id, n.text)
	}
	return out.String(), nil
}

func (m *Memory) category(name string) ([]note, error) {
	if notes, read := m.notes[name]; read {
		return notes, nil
	}
	var notes []note
	for _, glob := range m.globs[name] {
		files, err := doublestar.Glob(m.files, glob, doublestar.WithFilesOnly())
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			data, err := fs.ReadFile(m.files, file)
			if err == nil {
				data, _, err = transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
			}
			if err != nil {
				return nil, err
			}
			notes = append(notes, split(file, strings.ReplaceAll(string(data), "\r\n", "\n"))...)
		}
	}
	m.notes[name] = notes
	return notes, nil
}

// split makes a note of each part of a file that starts with a heading of the first two levels.
func split(file, text string) []note {
	var parts []string
	start, end, fenced, hasBody := 0, 0, false, false
	for line := range strings.Lines(text) {
		fenced = fenced != strings.HasPrefix(line, "```")
		heading := !fenced && (strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "## "))
		if heading && hasBody {
			parts, start, hasBody = append(parts, text[start:end]), end, false
		}
		hasBody = hasBody || !heading && strings.TrimSpace(line) != ""
		end += len(line)
	}
	parts = append(parts, text[start:])

	name := strings.TrimSuffix(strings.TrimPrefix(file, plan.MemoryDir+"/"), path.Ext(file))
	var notes []note
	for i, text := range parts {
		n := note{id: name, text: strings.TrimSpace(text), terms: map[string]int{}}
		if len(parts) > 1 {
			n.id = fmt.Sprintf("%s#%d", name, i+1)
		}
		for _, term := range terms(path.Base(name) + " " + text) {
			n.terms[term]++
			n.length++
		}
		if n.text != "" {
			notes = append(notes, n)
		}
	}
	return notes
}

// terms splits text into lower-case words. In scripts that are written without spaces, each character is one.
func terms(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsUpper(r) && unicode.IsLower(previous):
			spaced.WriteString(" " + string(unicode.ToLower(r)))
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			spaced.WriteRune(unicode.ToLower(r))
		default:
			spaced.WriteByte(' ')
		}
		previous = r
	}
	return strings.Fields(spaced.String())
}

// rank orders notes by Okapi BM25, with its customary constants. Ties keep their order.
func rank(notes []note, query string) []note {
	const k1, b = 1.2, 0.75
	if len(notes) < 2 {
		return notes
	}
	asked := slices.Compact(slices.Sorted(slices.Values(terms(query))))
	total := 0
	for _, n := range notes {
		total += n.length
	}
	average, scores := float64(total)/float64(len(notes)), map[string]float64{}
	for _, term := range asked {
		var holders []*note
		for i := range notes {
			if notes[i].terms[term] > 0 {
				holders = append(holders, &notes[i])
			}
		}
		rarity := math.Log(1 + (float64(len(notes)-len(holders))+0.5)/(float64(len(holders))+0.5))
		for _, n := range holders {
			count := float64(n.terms[term])
			scores[n.id] += rarity * count * (k1 + 1) / (count + k1*(1-b+b*float64(n.length)/average))
		}
	}
	slices.SortStableFunc(notes, func(x, y note) int { return cmp.Compare(scores[y.id], scores[x.id]) })
	return notes
}
