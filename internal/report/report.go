// Package report presents a stored run as text, Markdown, HTML, CSV or JSON. Its
// output depends on nothing but the run and the options, except that text has
// colour on a terminal.
//
// Judging is left to package advice and drawing to package chart. This package
// puts their results into words and tables once, and each format lays those out
// and escapes them in its own way.
package report

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// Options adjust a report. The zero value gives the defaults.
type Options = advice.Options

// The files that Save writes, besides the charts that the Markdown shows.
const (
	MarkdownFile = "report.md"
	HTMLFile     = "report.html"
)

// A report is a run with what follows from it.
type report struct {
	*advice.Advice
	run  *record.Run
	opts Options
}

func newReport(run *record.Run, opts Options) (*report, error) {
	a, err := advice.New(run, opts)
	return &report{a, run, opts}, err
}

// Write writes the report of run as text, markdown, html, csv or json. Markdown
// written this way has no charts, since it has no files beside it. Text is cut to
// fit a screen, and Markdown to fit a comment on GitHub.
func Write(w io.Writer, format string, run *record.Run, opts Options) error {
	return write(w, format, run, opts, false)
}

// WriteDetails is [Write] with nothing cut.
func WriteDetails(w io.Writer, format string, run *record.Run, opts Options) error {
	return write(w, format, run, opts, true)
}

func write(w io.Writer, format string, run *record.Run, opts Options, details bool) error {
	r, err := newReport(run, opts)
	if err != nil {
		return err
	}
	var out []byte
	switch format {
	case "text":
		if details {
			return r.details().WriteText(w)
		}
		return r.text().WriteText(w)
	case "markdown":
		out = []byte(r.markdown(nil, details))
	case "html":
		out, err = r.html()
	case "csv":
		out, err = r.csv()
	case "json":
		out, err = r.json()
	default:
		err = fmt.Errorf("unknown format %q; choose from text, markdown, html, csv, json", format)
	}
	if err == nil {
		_, err = w.Write(out)
	}
	return err
}

// Save writes report.md, its chart files and report.html into dir, which it
// makes if need be. They replace any earlier report there.
func Save(dir string, run *record.Run, opts Options) error {
	r, err := newReport(run, opts)
	if err != nil {
		return err
	}
	page, err := r.html()
	if err != nil {
		return err
	}
	figures := r.figures()
	files := map[string][]byte{MarkdownFile: []byte(r.markdown(figures, true)), HTMLFile: page}
	for _, f := range figures {
		files[f.file] = f.svg
	}
	return writeFiles(dir, files)
}

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot save the report: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o666); err != nil {
			return fmt.Errorf("cannot save the report: %w", err)
		}
	}
	return nil
}
