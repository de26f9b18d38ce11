// Package page lays out a report as one HTML file that makes no request. It
// knows nothing of what was measured: every view that a reader can pick comes to
// it judged, worded and drawn, and its script only chooses which to show.
package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html"
	"html/template"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/chart"
)

var (
	//go:embed page.html
	source string
	//go:embed page.css
	style string
	//go:embed views.js
	viewsScript string
	//go:embed flame.js
	flameScript string
)

// A Page is a whole report.
type Page struct {
	Title, Byline, Question string
	Recipe                  string             // how to make it again, for [RecipeOf]
	Alerts                  []render.Paragraph // what must be read before the answer
	Sections                []Section          // the first is the answer
}

// A Section is a titled part of the page.
type Section struct {
	ID, Title, Note string
	Pickers         []Picker
	Search          bool // a box to search its flame graphs
	Parts           []Part
}

// A Picker chooses among the views of its section's [Choice] on one axis.
type Picker struct{ Axis, Label string }

// HTML returns the file.
func (p Page) HTML() ([]byte, error) {
	w := writer{zip: gzip.NewWriter(nil)}
	templates, err := template.New("page").Funcs(template.FuncMap{"draw": w.draw, "pack": w.pack, "grid": gridOf}).Parse(source)
	if err != nil {
		return nil, err
	}
	w.templates = templates

	script := viewsScript + "\n" + flameScript
	hash := sha256.Sum256([]byte(script))
	var b strings.Builder
	err = templates.Execute(&b, map[string]any{
		"Page": p, "Style": template.CSS(chart.CSS + style), "Script": template.JS(script), "Hash": base64.StdEncoding.EncodeToString(hash[:]),
	})
	return []byte(render.Lines(b.String())), err
}

var recipeTag = regexp.MustCompile(`<meta name="recipe" content="([^"]*)">`)

// RecipeOf returns the Recipe of the page in file, or "" if it has none.
func RecipeOf(file []byte) string {
	if m := recipeTag.FindSubmatch(file); m != nil {
		return html.UnescapeString(string(m[1]))
	}
	return ""
}

type writer struct {
	templates *template.Template
	zip       *gzip.Writer // reused, since a new one costs more than a view does
	packing   bool
}

// draw lays out a [Part] or a [render.Block] by the template named for its type.
func (w *writer) draw(part any) (template.HTML, error) {
	if c, ok := part.(Chart); ok {
		return template.HTML(c.Inline()), nil
	}
	var b strings.Builder
	err := w.templates.ExecuteTemplate(&b, reflect.TypeOf(part).Name(), part)
	return template.HTML(b.String()), err
}

// pack returns a packed view's markup, compressed. It returns "" for any other
// view, and for one within a packed view, which is compressed along with that.
func (w *writer) pack(v View) (string, error) {
	if !v.Packed || w.packing {
		return "", nil
	}
	w.packing = true
	markup, err := w.draw(v)
	w.packing = false

	var b bytes.Buffer
	w.zip.Reset(&b)
	_, writeErr := io.WriteString(w.zip, render.Lines(string(markup)))
	err = errors.Join(err, writeErr, w.zip.Close())
	return base64.StdEncoding.EncodeToString(b.Bytes()), err
}
