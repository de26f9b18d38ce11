package check

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/textfile"
)

// Known is a list of known failures.
type Known []knownFailure

// A knownFailure with no subject or transport holds for every one.
type knownFailure struct{ name, subject, transport string }

func (k Known) lists(f conformance.Finding) bool {
	return slices.ContainsFunc(k, func(e knownFailure) bool {
		return e.name == f.Case && (e.subject == "" || e.subject == f.Subject) && (e.transport == "" || e.transport == f.Transport)
	})
}

// ForAnySubject returns the list without its subject= qualifiers.
func (k Known) ForAnySubject() Known {
	return lists.Map(k, func(e knownFailure) knownFailure { return knownFailure{name: e.name, transport: e.transport} })
}

const knownSyntax = "CASE [subject=NAME] [path=TRANSPORT]"

// ReadKnown reads a file of known failures, one a line, with comments after a #.
func ReadKnown(file string) (Known, error) {
	f, err := os.Open(file)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; to make it, save the output of check --format expect", file)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()

	text, err := textfile.ReadAll(f, 1<<20)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}

	var known Known
	text = bytes.ReplaceAll(text, []byte("\uFEFF"), nil) // files that were joined keep their marks
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 0 {
			e, err := parseKnown(words)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
			}
			known = append(known, e)
		}
	}
	return known, nil
}

func parseKnown(words []string) (knownFailure, error) {
	e := knownFailure{name: strings.ToLower(words[0])}
	if !slices.Contains(conformance.Cases(), e.name) {
		return e, unknownCase(words[0])
	}
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); {
		case key == "subject" && value != "" && e.subject == "":
			e.subject = value
		case key == "path" && e.transport == "":
			path, err := matrix.Choose("path", []string{value}, matrix.Paths)
			if err != nil {
				return e, err
			}
			e.transport = string(path[0].Transport())
		default:
			return e, fmt.Errorf("unexpected %.80q; a line is %s, and a comment starts with #", word, knownSyntax)
		}
	}
	return e, nil
}

func unknownCase(name string) error {
	group, _, _ := strings.Cut(strings.ToLower(name), "/")
	alike := slices.DeleteFunc(conformance.Cases(), func(c string) bool { return !strings.HasPrefix(c, group+"/") })
	if len(alike) == 0 {
		return fmt.Errorf("unknown case %.80q; a line is %s, such as result/nan", name, knownSyntax)
	}
	return fmt.Errorf("unknown case %.80q; choose from %s", name, strings.Join(alike, ", "))
}

// writeKnown names a subject or a transport only where the case passes on another.
func (rs Results) writeKnown(b *strings.Builder) {
	fmt.Fprintf(b, "# Known failures, for acp-bench check --expect. A line is %s.\n", knownSyntax)
	passes := func(r Result) bool { return r.Status != conformance.Skip && !r.breaks() }
	for _, ofCase := range lists.Group(rs, func(r Result) string { return r.Case }) {
		failures := lists.Filter(ofCase, Result.breaks)
		if len(failures) == 0 {
			continue
		}
		name := failures[0].Case
		fmt.Fprintf(b, "\n# %s\n", failures[0].Why)
		if ofCase.count(passes) == 0 {
			fmt.Fprintln(b, name)
			continue
		}
		for _, ofSubject := range lists.Group(ofCase, func(r Result) string { return r.Subject }) {
			for _, r := range lists.Filter(ofSubject, Result.breaks) {
				if ofSubject.count(passes) == 0 {
					fmt.Fprintf(b, "%s subject=%s\n", name, r.Subject)
					break
				}
				fmt.Fprintf(b, "%s subject=%s path=%s\n", name, r.Subject, r.Transport)
			}
		}
	}
}
