// Package report presents a stored run as text, Markdown, HTML, CSV or JSON. Its
// output depends on nothing but the run and the options, except that text has
// colour on a terminal.
//
// Package advice decides everything, in figures. This package puts those into
// words and tables once, and each format lays them out.
package report

import (
	"io"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// Options adjust a report. The zero value gives the defaults.
type Options = advice.Options

// A report is a run with what follows from it.
type report struct {
	*advice.Advice
	run    *record.Run
	opts   Options
	labels map[matrix.Contender]string // kept, since a table asks for each many times
}

func newReport(run *record.Run, opts Options) (*report, error) {
	a, err := advice.New(run, opts)
	if err != nil {
		return nil, err
	}
	r := &report{a, run, opts, map[matrix.Contender]string{}}
	for _, c := range a.Contenders {
		r.labels[c] = r.label(c)
	}
	return r, nil
}

// Write writes the report of run as text, markdown, html, csv or json. Markdown
// written this way has no charts, since it has no files beside it. Without details,
// text is cut to fit a screen, and Markdown to fit a comment on GitHub.
func Write(w io.Writer, format string, run *record.Run, opts Options, details bool) error {
	r, err := newReport(run, opts)
	if err != nil {
		return err
	}
	switch {
	case format == "csv":
		return r.writeCSV(w)
	case format == "json":
		return r.writeJSON(w)
	case format == "html":
		_, err = io.WriteString(w, r.signed(r.html()))
	case format == "markdown":
		_, err = io.WriteString(w, r.markdown(nil, details))
	case details:
		err = r.details().WriteText(w)
	default:
		err = r.text().WriteText(w)
	}
	return err
}
