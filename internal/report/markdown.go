package report

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// GitHub refuses a comment of over 65,536 characters. These limits, in bytes,
// leave room under that for the author's own words.
const (
	markdownLimit = 48_000 // all but the citation
	commandLimit  = 8_000
	sentenceLimit = 600
	listLimit     = 12 // items
)

// A document is Markdown made of blocks, each of which is left out if it would
// go over the limit.
type document struct {
	strings.Builder
	short bool
}

func (d *document) block(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); d.Len()+len(text) > markdownLimit {
		d.short = true
	} else if text != "" {
		d.WriteString(strings.TrimRight(text, "\n") + "\n\n")
	}
}

func (r *report) markdown(figures []figure) []byte {
	d := new(document)
	d.block("## How to encode ACP responses")
	if len(r.run.Warnings) > 0 {
		d.block("> [!WARNING]\n%s", bullets("> - ", r.run.Warnings))
	}
	conclusions := r.conclusions()
	for _, c := range conclusions {
		lines := bullets("- ", slices.Concat(c.Margins, []string{c.Limits}, c.Cautions))
		if c.Command != "" {
			lines = strings.TrimSuffix(lines, "\n") + " " + render.Code(c.Command)
		}
		d.block("**%s: %s**\n\n%s", prose(c.Situation), prose(c.Choice), lines)
	}
	for _, remark := range r.remarks() {
		d.block("%s", prose(remark))
	}
	for _, f := range figures {
		d.block("![%s](%s)", prose(f.title), f.file)
	}

	for _, c := range only(conclusions, func(c conclusion) bool { return c.ranking != nil }) {
		t := r.rankingTable(c.Situation+": the ranking", c.ranking)
		d.fold(t.Title, bullets("- ", c.Details)+"\n"+markdownTable(t))
	}
	notes := each(r.suiteNotes(), func(n note) string { return strings.TrimSuffix(n.Label+" "+n.Text+": "+n.Detail, ": ") })
	d.fold("Correctness suite", bullets("- ", notes))
	codec := r.leadingCodec()
	times := pivot("Time a reply under "+codec, r.timeNote(), cellKeys, r.under(codec), func(row advice.Row) (spot, field) {
		return spot{cellKey(row.Cell), columnName(row)}, timeField(row)
	})
	for _, t := range slices.Concat(
		[]table{r.guaranteeTable(true), r.sourceTable(), times, r.overheadTable(), r.fitTable(codec)},
		[]table{r.crossingTable(), r.sealTable(), r.coldTable(), r.stageTable()}, r.loadTables(),
	) {
		d.fold(t.Title, markdownTable(t))
	}

	if d.short {
		d.WriteString("Some parts are left out for length; the HTML report has them all.\n\n")
	}
	command := render.Code(shellCommand(r.run.Command))
	if len(command) > commandLimit {
		command = "the command in run.json"
	}
	fmt.Fprintf(d, "%s\n\nacp-bench run %s, commit %s, on %s with %s. Repeat with %s\n",
		method, render.Code(shorten(r.run.ID)), render.Code(r.commit()), prose(r.machine()), prose(r.run.Go), command)
	return []byte(d.String())
}

// fold's summary is HTML, in which Markdown means nothing.
func (d *document) fold(summary, body string) {
	if body = strings.TrimSpace(body); body != "" {
		d.block("<details><summary>%s</summary>\n\n%s\n\n</details>", unlink.Replace(html.EscapeString(shorten(summary))), body)
	}
}

func bullets(marker string, items []string) string {
	items = only(items, func(s string) bool { return s != "" })
	if len(items) > listLimit {
		items = append(items[:listLimit-1], fmt.Sprintf("And %d more.", len(items)-listLimit+1))
	}
	return strings.Join(each(items, func(s string) string { return marker + prose(s) + "\n" }), "")
}

func markdownTable(t table) string {
	if len(t.Rows) == 0 {
		return ""
	}
	line := func(texts []string) string { return "| " + strings.Join(texts, " | ") + " |\n" }
	var b strings.Builder
	b.WriteString(prose(t.Note) + "\n\n" + line(each(t.Head, prose)))
	b.WriteString(strings.Repeat("|---", t.Keys) + strings.Repeat("|--:", len(t.Head)-t.Keys) + "|\n")
	for _, row := range t.Rows {
		b.WriteString(line(each(row, func(f field) string {
			if f.Tone == bold {
				return "**" + prose(f.String()) + "**"
			}
			return prose(f.String())
		})))
	}
	return b.String()
}

func shorten(s string) string {
	s = strings.TrimSpace(oneLine(s))
	if len(s) > sentenceLimit {
		s = strings.ToValidUTF8(s[:sentenceLimit], "") + "…"
	}
	return s
}

var (
	// What is special anywhere, what starts a link, and what starts a block.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#]|://|(?i:www)\\.|^[-+=](?:\\s|[-=])|^\\d+[.)](?:\\s|$)")
	// GitHub finds mentions and issue numbers after it has undone any escapes,
	// so a word joiner has to come between.
	unlink = strings.NewReplacer("@", "@&#8288;", `\#`, `\#&#8288;`)
)

// prose escapes text so that it shows as it is, on one line.
func prose(s string) string {
	return unlink.Replace(markup.ReplaceAllStringFunc(shorten(s), func(m string) string {
		i := max(0, strings.IndexAny(m, ".)"))
		return m[:i] + `\` + m[i:]
	}))
}
