package check

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/acp-bench/acp-bench/conformance"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped int         `xml:"skipped,attr"` // the schema allows it here, and not on testsuites
	Cases   []junitCase `xml:"testcase"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"` // always 0, but some readers require it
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

func (n *junitCounts) add(c junitCase) {
	n.Tests++
	if c.Failure != nil {
		n.Failures++
	}
}

// CreateJUnit makes the file for JUnit XML, and its folder. It will not overwrite
// known, the file of known failures.
func CreateJUnit(file, known string) (*os.File, error) {
	old, _ := os.Stat(file) // a file that is missing is the same as none
	if list, err := os.Stat(known); err == nil && os.SameFile(old, list) {
		return nil, fmt.Errorf("%s is the list of known failures; give --junit another file", file)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", file, err)
	}
	return os.Create(file)
}

// writeJUnit has a failure exactly where the exit status has a reason to be 1.
func (rs Results) writeJUnit(w io.Writer) error {
	all := junitSuites{Name: "acp-bench"}
	for _, run := range rs.runs() {
		suite := junitSuite{Name: run[0].Subject + " on " + run[0].Transport}
		for _, r := range run {
			c := r.junit()
			suite.Cases = append(suite.Cases, c)
			suite.add(c)
			all.add(c)
			if c.Skipped != nil {
				suite.Skipped++
			}
		}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (r Result) junit() junitCase {
	c := junitCase{Class: r.Subject + "." + r.Transport, Name: r.Case}
	switch {
	case r.isNew():
		wanted, rest, _ := strings.Cut(r.Detail, "\n")
		came, _, _ := strings.Cut(rest, "\n")
		c.Failure = &junitNote{wanted + "; " + came, r.explanation()}
	case r.isFixed():
		c.Failure = &junitNote{Message: fixedAdvice}
	case r.isKnown():
		c.Skipped = &junitNote{"a known failure", r.explanation()}
	case r.Status == conformance.Fail:
		c.Skipped = &junitNote{"not guaranteed", r.explanation()}
	case r.Status == conformance.Skip:
		c.Skipped = &junitNote{Message: r.Detail}
	}
	return c
}
