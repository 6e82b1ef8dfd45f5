package brief

import (
	"cmp"
	"errors"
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
	file, id, text string
	// terms is sorted, so that a score is always added up in the same order.
	terms  []term
	length int
}

type term struct {
	word  string
	count int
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
	seen := map[[2]string]bool{}
	for _, category := range categories {
		found, err := m.category(category)
		if err != nil {
			return "", fmt.Errorf("reading the memory %q: %w", category, err)
		}
		for _, n := range found {
			if key := [2]string{n.file, n.id}; !seen[key] {
				seen[key], notes = true, append(notes, n)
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
			if errors.Is(err, fs.ErrNotExist) {
				continue // a link to nothing, such as an editor's lock
			}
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
	start, end, fence, hasBody := 0, 0, "", false
	for line := range strings.Lines(text) {
		fence = fenceAfter(fence, line)
		heading := fence == "" && (strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "## "))
		if heading && hasBody {
			parts, start, hasBody = append(parts, text[start:end]), end, false
		}
		hasBody = hasBody || !heading && strings.TrimSpace(line) != ""
		end += len(line)
	}
	parts = append(parts, text[start:])

	name := strings.TrimSuffix(strings.TrimPrefix(file, plan.MemoryDir+"/"), ".md")
	var notes []note
	for i, text := range parts {
		n := note{file: file, id: name, text: strings.TrimSpace(text)}
		if len(parts) > 1 {
			n.id = fmt.Sprintf("%s#%d", name, i+1)
		}
		for _, word := range slices.Sorted(slices.Values(words(path.Base(name) + " " + text))) {
			if n.length == 0 || n.terms[len(n.terms)-1].word != word {
				n.terms = append(n.terms, term{word: word})
			}
			n.terms[len(n.terms)-1].count++
			n.length++
		}
		if n.text != "" {
			notes = append(notes, n)
		}
	}
	return notes
}

// fenceAfter returns the marks of the code fence that is open after a line, or "".
func fenceAfter(open, line string) string {
	line = strings.TrimSpace(line)
	rest := strings.TrimLeft(line, "`~")
	marks := line[:len(line)-len(rest)]
	switch {
	case open == "" && len(marks) >= 3 && !strings.Contains(rest, "`"):
		return marks
	case rest == "" && strings.HasPrefix(marks, open):
		return ""
	}
	return open
}

// words splits text into lower-case words. In scripts that are written without spaces, each character is one.
func words(text string) []string {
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

// rank orders notes by their scores. Ties keep their order.
func rank(notes []note, query string) []note {
	scores, order := score(notes, query), make([]int, len(notes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(x, y int) int { return cmp.Or(cmp.Compare(scores[y], scores[x]), x-y) })
	ranked := make([]note, len(notes))
	for place, i := range order {
		ranked[place] = notes[i]
	}
	return ranked
}

// score gives each note its Okapi BM25, with the customary constants.
func score(notes []note, query string) []float64 {
	const k1, b = 1.2, 0.75
	// holders counts the notes that have each word of the query.
	holders, total := map[string]float64{}, 0
	for _, word := range words(query) {
		holders[word] = 0
	}
	for _, n := range notes {
		total += n.length
		for _, t := range n.terms {
			if _, asked := holders[t.word]; asked {
				holders[t.word]++
			}
		}
	}
	all, scores := float64(len(notes)), make([]float64, len(notes))
	for i, n := range notes {
		for _, t := range n.terms {
			if held, asked := holders[t.word]; asked {
				rarity, count := math.Log(1+(all-held+0.5)/(held+0.5)), float64(t.count)
				scores[i] += rarity * count * (k1 + 1) / (count + k1*(1-b+b*float64(n.length)*all/float64(total)))
			}
		}
	}
	return scores
}
