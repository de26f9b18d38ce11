package report

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"reflect"
	"strings"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/chart"
)

var (
	//go:embed web/page.html
	pageTemplate string
	//go:embed web/page.css
	pageStyle string
	//go:embed web/views.js
	viewsScript string
	//go:embed web/flame.js
	flameScript string
)

// A page is one HTML file that makes no request. Every view that a reader can
// pick is in it already judged, worded and drawn, and its script only chooses
// which to show.
type page struct {
	Title, Byline string
	Alerts        []render.Paragraph // what must be read before the answer
	Sections      []section
}

// parts are pieces of a page. Each is a [render.Block], a [chart.Drawing], or one
// of the types below, and is laid out by the template that is named for its type.
type parts []any

type section struct {
	ID, Title, Note string
	Pickers         []string // the axes of its choices that get a menu
	Search          bool     // a box to search its flame graphs
	Parts           parts
	Body            template.HTML // the parts, once they are drawn
}

// A box keeps parts together, arranged by a class of the style sheet.
type box struct {
	Class string
	Parts parts
}

// A choice shows one of its views: the one that the page's address names for its
// axis, or else the first. Every choice on an axis follows the same pick.
type choice struct {
	Axis  string
	Views []view
}

type view struct {
	Value string
	Title string // if not empty, the view is folded under it when there is no script
	// Packed views are compressed, and only the script can show them. Those for
	// other codecs and baselines would otherwise be most of a large run's page.
	Packed bool
	Parts  parts
}

// add appends a view that can be read without the script.
func (c *choice) add(value string, content ...any) {
	c.Views = append(c.Views, view{Value: value, Parts: content})
}

// pack appends a view that is packed, unless it is the default.
func (c *choice) pack(value string, content ...any) {
	c.Views = append(c.Views, view{Value: value, Packed: c.Views != nil, Parts: content})
}

// A card is a button that picks a transport, with the gist of its answer.
type card struct{ Value, Title, Gist, Note, Class string }

// A swatch explains a colour from the charts.
type swatch struct{ Class, Words string }

// A stack is a bar of several colours, and a button that picks a profile.
type stack struct {
	Value, Total string
	Length       float64 // from 0 to 1
	Slices       []slice
}

type slice struct {
	Stage, Label string
	Share        float64
}

// A flame is a flame graph that can be searched and zoomed.
type flame struct{ Graph chart.Drawing }

// html leaves out the sections that come out empty.
func (p page) html() string {
	w := pageWriter{zip: gzip.NewWriter(nil)}
	w.templates = template.Must(template.New("page").Funcs(template.FuncMap{"draw": w.draw, "pack": w.pack}).Parse(pageTemplate))
	for i, s := range p.Sections {
		p.Sections[i].Body = w.draw(s.Parts)
	}
	p.Sections = filter(p.Sections, func(s section) bool { return s.Body != "" })
	script := viewsScript + "\n" + flameScript
	hash := sha256.Sum256([]byte(script))
	return render.Lines(w.execute("page", map[string]any{
		"Page": p, "Style": template.CSS(chart.CSS + pageStyle),
		"Script": template.JS(script), "Hash": base64.StdEncoding.EncodeToString(hash[:]),
	}))
}

type pageWriter struct {
	templates *template.Template
	zip       *gzip.Writer // reused, since a new one costs more than a view does
	packing   bool
}

// execute writes to memory, so only a fault in our own templates can make it fail.
func (w *pageWriter) execute(name string, data any) string {
	var b strings.Builder
	if err := w.templates.ExecuteTemplate(&b, name, data); err != nil {
		panic(err)
	}
	return b.String()
}

// draw folds a long table.
func (w *pageWriter) draw(part any) template.HTML {
	if d, ok := part.(chart.Drawing); ok {
		return template.HTML(d.Inline())
	}
	if t, ok := part.(render.Table); ok && t.Title != "" && len(t.Rows) > 20 {
		part = t.Folded()
	}
	return template.HTML(w.execute(reflect.TypeOf(part).Name(), part))
}

// pack returns a packed view's markup, compressed. It returns "" for any other
// view, and for one within a packed view, which is compressed along with that.
func (w *pageWriter) pack(v view) string {
	if !v.Packed || w.packing {
		return ""
	}
	w.packing = true
	markup := w.execute("view", v)
	w.packing = false

	var b bytes.Buffer
	w.zip.Reset(&b)
	fmt.Fprint(w.zip, render.Lines(markup))
	w.zip.Close()
	return base64.StdEncoding.EncodeToString(b.Bytes())
}
