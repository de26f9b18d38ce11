package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/page"
)

// A recipe is what a page says of how it was made.
type recipe struct {
	Run     string  `json:"run"`
	Options Options `json:"options"`
}

// AddProfiles brings the report of run in dir up to date with profiles, under the
// options that it was made with. It returns the files that it kept as they were,
// because it cannot tell how they were made.
func AddProfiles(dir string, run *record.Run, profiles []record.Profile) (kept []string, err error) {
	profiled := *run
	profiled.Profiles = profiles

	html, htmlErr := os.ReadFile(filepath.Join(dir, HTMLFile))
	markdown, markdownErr := os.ReadFile(filepath.Join(dir, MarkdownFile))
	noHTML, noMarkdown := errors.Is(htmlErr, fs.ErrNotExist), errors.Is(markdownErr, fs.ErrNotExist)
	if noHTML && noMarkdown {
		return nil, Save(dir, &profiled, Options{})
	}
	var made recipe
	known := json.Unmarshal([]byte(page.RecipeOf(html)), &made) == nil && made.Run == run.ID
	if !known {
		made = recipe{}
	}
	r, err := newReport(run, made.Options)
	if err != nil {
		return nil, fmt.Errorf("cannot update %s: %w", HTMLFile, err)
	}
	// The Markdown has no recipe, but it is ours if the page's gives it exactly.
	// Its charts show no profile, and stay.
	figures := r.figures()
	ours := string(markdown) == r.markdown(figures, true)

	r.run = &profiled
	files := map[string][]byte{}
	if ours {
		files[MarkdownFile] = []byte(r.markdown(figures, true))
	} else if !noMarkdown {
		kept = append(kept, MarkdownFile)
	}
	if !known && !noHTML {
		kept = append(kept, HTMLFile)
	} else if files[HTMLFile], err = r.html(); err != nil {
		return nil, err
	}
	return kept, writeFiles(dir, files)
}
