package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/conformance"
)

// What text and Markdown both show.

// A table's first row is its heading, and its first column names subjects.
type table [][]string

// verdicts counts the required cases of each subject on each transport.
func (rs Results) verdicts() table {
	t := table{{"subject", "transport", "verdict", "passed", "failed", "skipped"}}
	for _, run := range rs.runs() {
		t = append(t, []string{
			run[0].Subject, run[0].Transport, run.verdict(),
			strconv.Itoa(run.count(Result.passed)), strconv.Itoa(run.count(Result.breaks)), strconv.Itoa(run.count(Result.skipped)),
		})
	}
	return t
}

func (rs Results) verdict() string {
	switch {
	case rs.Problem() != "":
		return "FAIL"
	case rs.count(Result.isKnown) > 0:
		return "as expected"
	case rs.Empty():
		return "not offered"
	}
	return "pass"
}

// guarantees has a row for each subject, and another for each transport on which
// its answers differ. It is nil if none was given. The questions are its columns.
func (rs Results) guarantees() (t table, questions Results) {
	asked := rs.filter(Result.isGuarantee)
	if asked.Empty() {
		return nil, nil
	}
	heading := []string{"subject"}
	for _, ofCase := range groupBy(asked, func(r Result) string { return r.Case }) {
		heading, questions = append(heading, ofCase[0].shortName()), append(questions, ofCase[0])
	}
	t = table{heading}
	for _, ofSubject := range groupBy(asked, func(r Result) string { return r.Subject }) {
		var first []string
		for _, run := range slices.DeleteFunc(ofSubject.runs(), Results.Empty) {
			row := slices.Repeat([]string{"-"}, len(heading))
			copy(row, first) // staged cases are answered once
			for _, r := range run {
				row[slices.Index(heading, r.shortName())] = r.answer()
			}
			if first == nil {
				row[0], first = run[0].Subject, row
				t = append(t, row)
			} else if !slices.Equal(row, first) {
				row[0] += " on " + run[0].Transport
				t = append(t, row)
			}
		}
	}
	return t, questions
}

func (r Result) shortName() string { return strings.TrimPrefix(r.Case, "extra/") }

func (r Result) answer() string {
	switch {
	case r.breaks():
		return "FAIL"
	case r.Status == conformance.Fail:
		return "no"
	case r.Status == conformance.Pass:
		return "yes"
	}
	return "-"
}

// A notice is a result that needs a word, and the transports on which it came.
type notice struct {
	Result
	label string
	where string
	lines []string
}

const fixedAdvice = "listed as a known failure, but it passes; remove it from the list"

// notices gives known failures first and in brief, so that they do not bury new ones.
func (rs Results) notices() []notice {
	var notices []notice
	add := func(label string, is func(Result) bool, lines func(Result) []string) {
		key := func(r Result) [3]string { return [3]string{r.Subject, r.Case, strings.Join(lines(r), "\n")} }
		for _, alike := range groupBy(rs.filter(is), key) {
			var transports []string
			for _, r := range alike {
				transports = append(transports, r.Transport)
			}
			notices = append(notices, notice{alike[0], label, strings.Join(transports, ", "), lines(alike[0])})
		}
	}
	add("KNOWN", Result.isKnown, func(Result) []string { return nil })
	add("FIXED", Result.isFixed, func(Result) []string { return []string{fixedAdvice} })
	add("FAIL", Result.isNew, func(r Result) []string { return strings.Split(r.explanation(), "\n") })
	return notices
}

func (r Result) explanation() string { return "why: " + r.Why + "\n" + r.Detail }
