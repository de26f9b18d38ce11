package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// CaseTable shows cases against designs, each over all its codecs and transports.
func CaseTable(title string, findings []record.Finding, pass, fail string) render.Table {
	t := render.Table{Title: title, Head: []string{"case"}, Keys: 1}
	for _, ofCase := range lists.Group(findings, func(f record.Finding) string { return f.Case }) {
		for _, own := range lists.Group(ofCase, designOf) {
			passed := lists.Filter(own, func(f record.Finding) bool { return f.Status == record.Pass })
			failed := lists.Filter(own, func(f record.Finding) bool { return f.Status == record.Fail })
			f := render.Field{Text: "skipped", Tone: render.Faint}
			switch {
			case passed != nil && failed != nil:
				f = render.Field{Text: fail + " " + circumstance(failed, passed), Tone: render.Bad}
			case failed != nil:
				f = render.Field{Text: fail, Tone: render.Bad}
			case passed != nil:
				f = render.Field{Text: pass, Tone: render.Good}
			}
			t.Put([]string{own[0].Case}, designOf(own[0]), f)
		}
	}
	return t
}

// designOf returns a finding's strategy, or an outside subject's name.
func designOf(f record.Finding) string { return strings.Split(f.Subject, "/")[0] }

// circumstance says what sets some findings apart from the rest.
func circumstance(some, rest []record.Finding) string {
	codecOf := func(f record.Finding) string { return "under " + path.Base(f.Subject) }
	transportOf := func(f record.Finding) string { return "on " + f.Transport }
	for _, key := range []func(record.Finding) string{codecOf, transportOf} {
		values := lists.Keys(some, key)
		if !slices.ContainsFunc(rest, func(f record.Finding) bool { return slices.Contains(values, key(f)) }) {
			return strings.Join(values, ", ")
		}
	}
	return fmt.Sprintf("in %d of %d", len(some), len(some)+len(rest))
}
