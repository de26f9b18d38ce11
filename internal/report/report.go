// Package report presents a stored run. Its output depends on nothing but the
// run and the options.
package report

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/acp-bench/acp-bench/internal/record"
)

// Options adjust a report. The zero value gives the defaults.
type Options struct {
	Color bool // in the text format
}

// Write writes the report of run in one format.
func Write(w io.Writer, format string, run *record.Run, _ Options) error {
	if format != "text" && format != "markdown" {
		return fmt.Errorf("unknown format %q", format)
	}
	tw := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range run.Series {
		if ns := slices.Sorted(slices.Values(s.Values(record.NsPerOp))); len(ns) > 0 {
			fmt.Fprintf(tw, "%s\t%s\t%.0f ns/op\n", s.Cell, s.Contender, ns[len(ns)/2])
		}
	}
	return tw.Flush()
}

// Save writes the report's files into dir.
func Save(dir string, run *record.Run, opts Options) error {
	var b bytes.Buffer
	if err := Write(&b, "markdown", run, opts); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "report.md"), b.Bytes(), 0o666)
}
