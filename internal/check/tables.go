package check

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Doc ends with the verdicts, since the end is what a terminal shows.
func (rs Results) Doc() render.Doc {
	asked := lists.Filter(rs, func(r Result) bool { return r.isGuarantee() && r.Status != conformance.Skip })
	return append(rs.notices(),
		CaseTable("Guarantees (not required)", asked.Findings(), "yes", "no"),
		render.List{Items: lists.Keys(asked, func(r Result) string { return r.Case + ": " + r.Why })}, rs.verdicts())
}

// verdicts counts the required cases of each subject on each transport.
func (rs Results) verdicts() render.Table {
	t := render.Table{Title: "Required cases", Head: []string{"subject", "transport", "verdict", "passed", "failed", "skipped"}, Keys: 3}
	for _, run := range rs.runs() {
		t.Add(run[0].Subject, run[0].Transport, run.verdict(),
			strconv.Itoa(run.count(Result.passed)), strconv.Itoa(run.count(Result.breaks)), strconv.Itoa(run.count(Result.skipped)))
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

const fixedAdvice = "listed as a known failure, but it passes; remove it from the list"

// notices gives known failures first and in brief, so that they do not bury new ones.
func (rs Results) notices() (doc render.Doc) {
	add := func(mark string, tone render.Tone, is func(Result) bool, detail func(Result) string) {
		for _, alike := range lists.Group(lists.Filter(rs, is), func(r Result) [3]string { return [3]string{r.Subject, r.Case, detail(r)} }) {
			r, where := alike[0], lists.Map(alike, func(r Result) string { return r.Transport })
			doc = append(doc, render.Paragraph{
				Mark: mark, Tone: tone, Text: fmt.Sprintf("%s: %s on %s", r.Case, r.Subject, strings.Join(where, ", ")), Detail: detail(r),
			})
		}
	}
	add("KNOWN", "", Result.isKnown, func(Result) string { return "" })
	add("STYLE", "", Result.isStyle, func(r Result) string { return "not required of an outside subject\n" + r.Detail })
	add("FIXED", render.Good, Result.isFixed, func(Result) string { return fixedAdvice })
	add("FAIL", render.Bad, Result.isNew, Result.explanation)
	return doc
}

var grounds = map[string]string{
	"promise":  "it breaks the promise of one valid reply to each request",
	"protocol": "it breaks a rule of JSON-RPC 2.0 or ACP",
	"value":    "it passes a wrong value off as right",
	"style":    "built-in contenders are held to every case as written",
}

func (r Result) explanation() string {
	if ground := grounds[r.Ground]; ground != "" {
		return "why: " + r.Why + "\n" + r.Detail + "\nground: " + ground
	}
	return "why: " + r.Why + "\n" + r.Detail
}
