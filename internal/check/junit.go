package check

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A junitSuite is a testsuite, or the testsuites that hold them all.
type junitSuite struct {
	XMLName  xml.Name
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`  // always 0, but some readers require it
	Skipped  *int         `xml:"skipped,attr"` // the schema does not allow it on testsuites
	Suites   []junitSuite `xml:"testsuite"`
	Cases    []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// CreateJUnit makes the file for JUnit XML, and its folder. It will not overwrite
// listFile, the file of known failures.
func CreateJUnit(file, listFile string) (*os.File, error) {
	old, _ := os.Stat(file) // a file that is missing is the same as none
	if list, err := os.Stat(listFile); err == nil && os.SameFile(old, list) {
		return nil, fmt.Errorf("%s is the list of known failures; give --junit another file", file)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", file, err)
	}
	return os.Create(file)
}

// writeJUnit has a failure exactly where the exit status has a reason to be 1.
func (fs Findings) writeJUnit(w io.Writer) error {
	all := fs.junitSuite("testsuites", "acp-bench")
	for _, run := range fs.by(runOf) {
		suite := run.junitSuite("testsuite", runOf(run[0]))
		suite.Skipped = new(len(run.with(known, differs, skipped)))
		for _, f := range run {
			suite.Cases = append(suite.Cases, f.junit())
		}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (fs Findings) junitSuite(element, name string) junitSuite {
	return junitSuite{XMLName: xml.Name{Local: element}, Name: name, Tests: len(fs), Failures: len(fs.with(failed, fixed))}
}

func (f Finding) junit() junitCase {
	c := junitCase{Class: f.Subject + "." + f.Transport, Name: f.Case}
	switch f.standing() {
	case failed:
		lines := strings.Split(f.Detail, "\n")
		c.Failure = &junitNote{strings.Join(lines[:min(2, len(lines))], "; "), f.explanation()}
	case fixed:
		c.Failure = &junitNote{Message: fixedAdvice}
	case known:
		c.Skipped = &junitNote{"a known failure", f.explanation()}
	case differs:
		c.Skipped = &junitNote{"not guaranteed", f.explanation()}
	case skipped:
		c.Skipped = &junitNote{Message: f.Detail}
	}
	return c
}
