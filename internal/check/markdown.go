package check

import (
	"fmt"
	"strings"
)

// writeMarkdown puts what subjects wrote in indented blocks, which no text can
// end early. Their names hold no backtick or bar.
func (rs Results) writeMarkdown(b *strings.Builder) {
	b.WriteString("## Required cases\n\n")
	rs.verdicts().writeMarkdown(b)
	if t, questions := rs.guarantees(); t != nil {
		b.WriteString("\n## Guarantees (not required)\n\n")
		t.writeMarkdown(b)
		b.WriteString("\n")
		for _, q := range questions {
			fmt.Fprintf(b, "- `%s`: %s\n", q.shortName(), q.Why)
		}
	}
	for i, n := range rs.notices() {
		if i == 0 {
			b.WriteString("\n## Findings\n")
		}
		fmt.Fprintf(b, "\n**%s** `%s`: `%s` on %s\n", n.label, n.Case, n.Subject, n.where)
		if len(n.lines) > 0 {
			fmt.Fprintf(b, "\n    %s\n", strings.Join(n.lines, "\n    "))
		}
	}
}

func (t table) writeMarkdown(b *strings.Builder) {
	fmt.Fprintf(b, "| %s |\n|%s\n", strings.Join(t[0], " | "), strings.Repeat("---|", len(t[0])))
	for _, row := range t[1:] {
		fmt.Fprintf(b, "| `%s` | %s |\n", row[0], strings.Join(row[1:], " | "))
	}
}
