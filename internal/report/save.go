package report

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// The files that Save writes, besides the charts that the Markdown shows.
const (
	MarkdownFile = "report.md"
	HTMLFile     = "report.html"
)

// Save writes report.md, its charts and report.html into dir, which it makes if
// need be. It replaces only files that it wrote and that nobody has edited. If
// any other is in the way, it writes nothing.
func Save(dir string, run *record.Run, opts Options) error {
	files, err := filesOf(run, opts)
	if err != nil {
		return err
	}
	var foreign []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, ours := recipeOf(filepath.Join(dir, name)); !ours {
			foreign = append(foreign, name)
		}
	}
	if foreign != nil {
		return fmt.Errorf("cannot save the report over %s in %s, which this acp-bench did not write or which changed since; "+
			"move or delete what is in the way, or name another folder", render.Join(foreign, len(foreign)), dir)
	}
	return writeFiles(dir, files)
}

// AddProfiles brings the report of run in dir up to date with profiles, under the
// options that it was made with. It returns the files that it kept as they were,
// because they are not such a report.
func AddProfiles(dir string, run *record.Run, profiles []record.Profile) (kept []string, err error) {
	var opts Options
	for _, name := range []string{MarkdownFile, HTMLFile} {
		switch made, ours := recipeOf(filepath.Join(dir, name)); {
		case !ours || made != nil && made.Run != run.ID:
			kept = append(kept, name)
		case made != nil:
			opts = made.Options
		}
	}
	profiled := *run
	profiled.Profiles = profiles
	files, err := filesOf(&profiled, opts)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool {
		_, err := os.Stat(filepath.Join(dir, name)) // a chart shows no profile, and so can stay
		return slices.Contains(kept, name) || filepath.Ext(name) == ".svg" && err == nil
	})
	return kept, writeFiles(dir, files)
}

func filesOf(run *record.Run, opts Options) (map[string]string, error) {
	r, err := newReport(run, opts)
	if err != nil {
		return nil, err
	}
	files := map[string]string{HTMLFile: r.signed(r.html())}
	figures := r.figures(files)
	files[MarkdownFile] = r.signed(r.markdown(figures, true))
	return files, nil
}

// writeFiles leaves no file half written, for that would not be known as ours.
func writeFiles(dir string, files map[string]string) error {
	err := os.MkdirAll(dir, 0o777)
	for name, text := range files {
		if err == nil {
			partial := filepath.Join(dir, fmt.Sprintf(".%s.%d", name, os.Getpid()))
			if err = os.WriteFile(partial, []byte(text), 0o666); err == nil {
				err = os.Rename(partial, filepath.Join(dir, name))
			}
			os.Remove(partial)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot save the report: %w", err)
	}
	return nil
}

// A recipe is how a file was made.
type recipe struct {
	Run     string
	Options Options
}

// A saved file ends with a comment that holds its recipe and a digest of its
// text. Markdown, HTML and SVG all write comments alike.
const signature = "\n<!-- acp-bench report %s %s -->\n"

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (r *report) signed(text string) string {
	made, _ := json.Marshal(recipe{r.run.ID, r.opts}) // the options were checked to be finite
	return text + fmt.Sprintf(signature, base64.StdEncoding.EncodeToString(made), digest(text))
}

// recipeOf reports whether a file may be written over, and how it was made if it exists.
func recipeOf(path string) (made *recipe, ours bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n") // as git may check it out
	end := max(0, strings.LastIndex(text, "\n<!--"))
	var encoded, sum string
	if _, err := fmt.Sscanf(text[end:], signature, &encoded, &sum); err != nil {
		return nil, false
	}
	err = json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))).Decode(&made)
	return made, err == nil && text[end:] == fmt.Sprintf(signature, encoded, digest(text[:end]))
}
