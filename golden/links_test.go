package golden

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pM\pN _-]`)
	htmlTarget  = regexp.MustCompile(`\b(?:src|srcset|href)="([^"]*)"`)
)

// outlinePage returns the targets of a page's links and images, and the anchors that GitHub gives its headings.
func outlinePage(source []byte) (targets, anchors []string) {
	repeats := map[string]int{}
	inHTML := func(html []byte) {
		for _, match := range htmlTarget.FindAllSubmatch(html, -1) {
			targets = append(targets, string(match[1]))
		}
	}
	page := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	visitMarkdown(page, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Link:
			targets = append(targets, string(node.Destination))
		case *ast.Image:
			targets = append(targets, string(node.Destination))
		case *ast.HTMLBlock:
			inHTML(node.Lines().Value(source))
		case *ast.RawHTML:
			inHTML(node.Segments.Value(source))
		case *ast.Heading:
			var title strings.Builder
			visitMarkdown(node, func(part ast.Node) {
				if words, ok := part.(*ast.Text); ok {
					title.Write(words.Value(source))
				}
			})
			anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title.String()), ""), " ", "-")
			if repeats[anchor]++; repeats[anchor] > 1 {
				anchor += fmt.Sprint("-", repeats[anchor]-1)
			}
			anchors = append(anchors, anchor)
		}
	})
	return targets, anchors
}

func visitMarkdown(node ast.Node, visit func(ast.Node)) {
	visit(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		visitMarkdown(child, visit)
	}
}

// brokenLinks follows each relative link of the manual, and counts them.
func brokenLinks(t *testing.T, module fs.FS) (broken []string, followed int) {
	t.Helper()
	pages, err := doublestar.Glob(module, "{*,docs/**/*,examples/**/*}.md", doublestar.WithFailOnIOErrors())
	if err != nil {
		t.Fatal(err)
	}
	outline := func(name string) (targets, anchors []string) {
		source, err := fs.ReadFile(module, name)
		if err != nil {
			t.Fatal(err)
		}
		return outlinePage(source)
	}
	for _, page := range pages {
		targets, _ := outline(page)
		for _, target := range targets {
			link, err := url.Parse(target)
			if err == nil && (link.IsAbs() || link.Host != "") {
				continue
			}
			followed++
			file := page
			if err == nil {
				if link.Path != "" {
					file = path.Join(path.Dir(page), link.Path)
				}
				_, err = fs.Stat(module, file)
			}
			if err != nil {
				broken = append(broken, fmt.Sprintf("%s: %s leads to no file", page, target))
			} else if link.Fragment != "" && path.Ext(file) == ".md" {
				if _, anchors := outline(file); !slices.Contains(anchors, link.Fragment) {
					broken = append(broken, fmt.Sprintf("%s: %s leads to no heading", page, target))
				}
			}
		}
	}
	return broken, followed
}

func TestLinksResolve(t *testing.T) {
	broken, followed := brokenLinks(t, os.DirFS(".."))
	if len(broken) > 0 || followed == 0 {
		t.Errorf("%d of %d links are broken:\n%s", len(broken), followed, strings.Join(broken, "\n"))
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const sound = "[a](docs/a.md#bclaw-run---json) [b](docs/a.md#twice-1) [c](#top) [d](https://example.com/x) `[e](code.md)`\n"
	const faulty = "[f](gone.md) ![g](gone.svg) <img src=\"gone.png\">\n\n| x |\n|---|\n| [h](docs/a.md#comment) |\n"
	broken, _ := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("# Top\n" + sound + faulty)},
		"docs/a.md": {Data: []byte("# `bclaw run --json`\n## Twice\n## Twice\n```\n# comment\n```\n[up](../README.md#bottom)\n")},
	})
	want := []string{
		"README.md: docs/a.md#comment leads to no heading",
		"README.md: gone.md leads to no file", "README.md: gone.png leads to no file", "README.md: gone.svg leads to no file",
		"docs/a.md: ../README.md#bottom leads to no heading",
	}
	if slices.Sort(broken); !slices.Equal(broken, want) {
		t.Errorf("got %q, want %q", broken, want)
	}
}
