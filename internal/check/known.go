package check

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/suite"
	"github.com/acp-bench/acp-bench/internal/textfile"
)

// Known is a list of known failures.
type Known []knownFailure

// A knownFailure with no subject or transport holds for every one.
type knownFailure struct{ name, subject, transport string }

func (k Known) has(f record.Finding) bool {
	return slices.ContainsFunc(k, func(e knownFailure) bool {
		return e.name == f.Case && (e.subject == "" || e.subject == f.Subject) && (e.transport == "" || e.transport == f.Transport)
	})
}

// ForAnySubject returns the list without its subject= qualifiers.
func (k Known) ForAnySubject() Known {
	k = slices.Clone(k)
	for i := range k {
		k[i].subject = ""
	}
	return k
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

	var list Known
	// Files that were joined keep their byte-order marks.
	clean := strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n")
	for i, line := range strings.Split(clean.Replace(string(text)), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 0 {
			e, err := parseKnown(words)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
			}
			list = append(list, e)
		}
	}
	return list, nil
}

func parseKnown(words []string) (knownFailure, error) {
	e := knownFailure{name: strings.ToLower(words[0])}
	if suite.IsOwn(words[0]) {
		e.name = words[0]
	} else if !slices.Contains(suite.Cases(), e.name) {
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
	alike := slices.DeleteFunc(suite.Cases(), func(c string) bool { return !strings.HasPrefix(c, group+"/") })
	if len(alike) == 0 {
		return fmt.Errorf("unknown case %.80q; a line is %s, such as result/nan", name, knownSyntax)
	}
	return fmt.Errorf("unknown case %.80q; choose from %s", name, strings.Join(alike, ", "))
}

// writeKnown names a subject or a transport only where the case passes on another.
func (fs Findings) writeKnown(w io.Writer) error {
	for _, run := range fs.by(runOf) {
		if start := run[0]; slices.ContainsFunc(run.Findings(), suite.DidNotStart) {
			return fmt.Errorf("%s did not start, so its failures cannot be listed\n%s", runOf(start), start.Detail)
		}
	}
	text := "# Known failures, for acp-bench check --expect. A line is " + knownSyntax + ".\n"
	for _, ofCase := range fs.by(caseOf) {
		failures := ofCase.with(failed, known)
		if failures == nil {
			continue
		}
		lines := failures.keys(func(f Finding) string {
			passes := ofCase.with(passed, differs, fixed)
			switch {
			case passes == nil:
				return f.Case
			case !slices.Contains(passes.keys(subjectOf), f.Subject):
				return f.Case + " subject=" + f.Subject
			}
			return f.Case + " subject=" + f.Subject + " path=" + f.Transport
		})
		text += "\n# " + failures[0].Why + "\n" + strings.Join(lines, "\n") + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
