package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/suite"
)

// Doc ends with the verdicts, since the end is what a terminal shows.
func (fs Findings) Doc() render.Doc {
	guarantees := fs.where(func(f Finding) bool { return suite.IsGuarantee(f.Case) && f.Status != record.Skip })
	rest := fs.where(func(f Finding) bool { return !suite.IsGuarantee(f.Case) || f.Required || f.Expected })
	questions := guarantees.keys(func(f Finding) string { return f.Case + ": " + f.Why })
	doc := append(rest.notices(), CaseTable("Guarantees (not required)", guarantees.Findings(), "yes", "no"), render.List{Items: questions})

	verdicts := render.Table{Title: "Required cases", Head: []string{"subject", "transport", "verdict", "passed", "failed", "skipped"}, Keys: 3}
	var programs []string
	for _, run := range rest.by(runOf) {
		count := func(standings ...standing) string { return fmt.Sprint(len(run.with(standings...))) }
		verdicts.Add(run[0].Subject, run[0].Transport, run.verdict(), count(passed, fixed), count(failed, known), count(skipped))
		if run[0].Protocol != "" {
			programs = append(programs, run[0].Subject+" speaks "+run[0].Protocol)
		}
	}
	if doc = append(doc, verdicts); programs != nil {
		doc = append(doc, render.Say("%s. The skipped cases need a subject (docs/your-sdk.md), which would add "+
			"handlers that fail, panic or return what JSON cannot hold.", strings.Join(slices.Compact(programs), "; ")))
	}
	return doc
}

func (fs Findings) verdict() string {
	switch {
	case fs.Problem() != "":
		return "FAIL"
	case fs.with(known) != nil:
		return "as expected"
	case fs.Empty():
		return "not offered"
	case fs[0].Protocol != "":
		return "held where asked"
	}
	return "pass"
}

const fixedAdvice = "listed as a known failure, but it passes; remove it from the list"

// notices gives known failures first and in brief, so that they do not bury new ones.
func (fs Findings) notices() (doc render.Doc) {
	add := func(s standing, mark string, tone render.Tone, detail func(Finding) string) {
		for _, alike := range fs.with(s).by(func(f Finding) string { return f.Subject + " " + f.Case + detail(f) }) {
			f, where := alike[0], alike.keys(func(f Finding) string { return f.Transport })
			text := fmt.Sprintf("%s: %s on %s", f.Case, f.Subject, strings.Join(where, ", "))
			doc = append(doc, render.Paragraph{Mark: mark, Tone: tone, Text: text, Detail: detail(f)})
		}
	}
	add(known, "KNOWN", "", func(Finding) string { return "" })
	add(differs, "STYLE", "", func(f Finding) string { return "not required of an outside subject\n" + f.Detail })
	add(fixed, "FIXED", render.Good, func(Finding) string { return fixedAdvice })
	add(failed, "FAIL", render.Bad, Finding.explanation)
	return doc
}

var grounds = map[string]string{
	"promise":  "\nground: it breaks the promise of one valid reply to each request",
	"protocol": "\nground: it breaks a rule of JSON-RPC 2.0 or ACP",
	"value":    "\nground: it passes a wrong value off as right",
	"style":    "\nground: built-in contenders are held to every case as written",
}

func (f Finding) explanation() string { return "why: " + f.Why + "\n" + f.Detail + grounds[f.Ground] }

// CaseTable shows cases against designs, each over all its codecs and transports.
func CaseTable(title string, found []record.Finding, pass, fail string) render.Table {
	t := render.Table{Title: title, Head: []string{"case"}, Keys: 1}
	designOf := func(f Finding) string { return strings.Split(f.Subject, "/")[0] }
	for _, ofCase := range Judge(found, nil).by(caseOf) {
		for _, own := range ofCase.by(designOf) {
			field := render.Field{Text: "skipped", Tone: render.Faint}
			switch good, bad := own.with(passed), own.with(failed, differs); {
			case good != nil && bad != nil:
				field = render.Field{Text: fail + " " + circumstance(bad, good), Tone: render.Bad}
			case bad != nil:
				field = render.Field{Text: fail, Tone: render.Bad}
			case good != nil:
				field = render.Field{Text: pass, Tone: render.Good}
			}
			t.Put([]string{own[0].Case}, designOf(own[0]), field)
		}
	}
	return t
}

// circumstance says what sets some findings apart from the rest.
func circumstance(some, rest Findings) string {
	codecOf := func(f Finding) string { return "under " + path.Base(f.Subject) }
	transportOf := func(f Finding) string { return "on " + f.Transport }
	for _, key := range []func(Finding) string{codecOf, transportOf} {
		values := some.keys(key)
		if !slices.ContainsFunc(rest, func(f Finding) bool { return slices.Contains(values, key(f)) }) {
			return strings.Join(values, ", ")
		}
	}
	return fmt.Sprintf("in %d of %d", len(some), len(some)+len(rest))
}
