package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	path   string
	prose  string
	blocks []block
}

type block struct {
	language string
	line     int // of the opening fence
	lines    []string
}

// manual returns the pages at the top of the repository and in docs/.
func manual(t testing.TB) (pages []page) {
	top, _ := filepath.Glob("../*.md")
	docs, _ := filepath.Glob("../docs/*.md")
	for _, path := range slices.Concat(top, docs) {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

func readPage(t testing.TB, path string) page {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p := page{path: path}
	var open *block
	var indent string
	for i, line := range strings.Split(string(text), "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &block{language: language, line: i + 1}
			indent, _, _ = strings.Cut(line, "`")
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.lines = append(open.lines, strings.TrimPrefix(line, indent))
		default:
			p.prose += line + "\n"
		}
	}
	if open != nil {
		t.Fatalf("%s:%d: the block is never closed", path, open.line)
	}
	return p
}

func (p page) blocksIn(language string) []block {
	return slices.DeleteFunc(slices.Clone(p.blocks), func(b block) bool { return b.language != language })
}

// anchors returns the names that GitHub gives to the headings.
func (p page) anchors() (anchors []string) {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestRelativeLinksResolve(t *testing.T) {
	code, link := regexp.MustCompile("`[^`\n]*`"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range manual(t) {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(page.prose, ""), -1) {
			target, anchor := page.path, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page.path), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page.path, err)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s: %s has no heading #%s", page.path, target, anchor)
			}
		}
	}
}
