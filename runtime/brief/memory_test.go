package brief

import (
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

func memoryOf(files map[string]string) *Memory {
	fsys := fstest.MapFS{".bclaw/memory/.#lock.md": {Mode: fs.ModeSymlink, Data: []byte("nowhere")}}
	for name, text := range files {
		fsys[".bclaw/memory/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return NewMemory(fsys, map[string][]string{"all": {".bclaw/memory/**"}, "traps": {".bclaw/memory/traps.md", ".bclaw/memory/traps/*.md"}})
}

func recall(t *testing.T, m *Memory, query string, categories ...string) (text, ids string) {
	t.Helper()
	text, err := m.Recall(categories, query)
	if err != nil {
		t.Fatal(err)
	}
	return text, strings.Join(regexp.MustCompile(`(?m)^\[.*\]$`).FindAllString(text, -1), "")
}

// With its file's name, the notes have 4, 2 and 6 words, so k1(1-b+b·length/4) is 1.2, 0.75 and 1.65.
// Two hold "cache", whose rarity is ln(1+1.5/2.5) = 0.4700; one holds "lock": ln(1+2.5/1.5) = 0.9808.
//
//	a: 0.4700 · 2·2.2/(2+1.2)  = 0.6463
//	b: 0.4700 · 1·2.2/(1+0.75) = 0.5909
//	c: 0.9808 · 1·2.2/(1+1.65) = 0.8143
func TestBM25(t *testing.T) {
	m := memoryOf(map[string]string{"a.md": "cache, Cache miss", "b.md": "cache", "c.md": "lock the file before writing"})
	for query, want := range map[string]string{"cache lock": "[c][a][b]", "unheard of": "[a][b][c]", "b": "[b][a][c]"} {
		if _, ids := recall(t, m, query, "all"); ids != want {
			t.Errorf("%q: got %s, want %s", query, ids, want)
		}
	}
	got := score(m.notes["all"], "cache lock cache")
	for i, want := range []float64{0.6463, 0.5909, 0.8143} {
		if math.Abs(got[i]-want) > 1e-4 {
			t.Errorf("note %d scores %.4f, want %.4f", i, got[i], want)
		}
	}
}

func TestWordsInAnyScript(t *testing.T) {
	for query, text := range map[string]string{
		"cache key": "parseCacheKey()", "ОШИБКА": "Ошибка сборки", "缓存": "不要清空缓存目录", "キャッシュ": "キャッシュを消す",
		"캐시": "캐시 삭제", "कैश": "कैश हटाएँ", "ذاكرة": "ذاكرة مؤقتة",
	} {
		if _, ids := recall(t, memoryOf(map[string]string{"a.md": "other", "é 語.md": text}), query, "all"); ids != "[é 語][a]" {
			t.Errorf("%q: got %s", query, ids)
		}
	}
}

func TestNotesAsUsersSaveThem(t *testing.T) {
	parts := []string{
		"# Traps\n\n## One\né\n### Deeper\ntext",
		"## Two\n```sh\n# comment\n```\n~~~\n# comment\n~~~\n````md\n```\n# sample\n````\n```inline``` code",
		"# Three\n語",
	}
	clean, want := strings.Join(parts, "\n\n"), ""
	for i, part := range parts {
		want += fmt.Sprintf("[traps#%d]\n%s\n\n", i+1, part)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{"clean": clean, "BOM": "\uFEFF" + clean, "CRLF": crlf, "UTF-16": wide} {
		if got, _ := recall(t, memoryOf(map[string]string{"traps.md": text}), "", "traps"); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestCategories(t *testing.T) {
	m := memoryOf(map[string]string{"traps/a.md": "1", "traps/empty.md": "\n", "b.md": "2", "b.txt": "3"})
	const all = "[b][b.txt][traps/a]"
	for categories, want := range map[string]string{"": "", "unknown": "", "traps": "[traps/a]", "all traps": all, "*": all} {
		if _, ids := recall(t, m, "", strings.Fields(categories)...); ids != want {
			t.Errorf("%q: got %s, want %s", categories, ids, want)
		}
	}
}

// manyNotes returns n notes, and a query with a word of each.
func manyNotes(n int) (files map[string]string, query string) {
	var text, asked strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "# Note\nw%d\n", i)
		fmt.Fprintf(&asked, "w%d ", i)
	}
	return map[string]string{"traps.md": text.String() + "needle"}, asked.String() + "needle"
}

// Looking for each word in each note would take 2.5 billion steps here.
func TestManyNotes(t *testing.T) {
	files, query := manyNotes(50_000)
	if got, err := memoryOf(files).Recall([]string{"traps"}, query); err != nil || !strings.HasPrefix(got, "[traps#50000]") {
		t.Errorf("got %.50q, %v", got, err)
	}
}

func BenchmarkRecall(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			files, query := manyNotes(n)
			for b.Loop() {
				if _, err := memoryOf(files).Recall([]string{"traps"}, query); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
