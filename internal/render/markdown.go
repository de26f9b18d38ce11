package render

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

// Markdown returns d in GitHub's dialect.
func (d Doc) Markdown() string { return joined(d.shown(), markdown, "\n") }

func joined[T any](items []T, write func(T) string, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = write(item)
	}
	return strings.Join(texts, separator)
}

// Within returns the blocks of d whose Markdown fits in limit bytes, and whether
// those are all of them.
func (d Doc) Within(limit int) (kept Doc, whole bool) {
	for _, b := range d.shown() {
		if size := len(markdown(b)) + 1; size <= limit {
			kept, limit = append(kept, b), limit-size
		}
	}
	return kept, len(kept) == len(d.shown())
}

func markdown(block Block) string {
	switch b := block.(type) {
	case Heading:
		return line("## ", string(b))
	case Paragraph:
		text := stressed(Field{Text: b.Text, Tone: b.Tone})
		if b.Mark != "" {
			text = "**" + prose(b.Mark) + "** " + prose(b.Text)
		}
		return apart(text+"\n", Doc{Code(b.Detail)}.Markdown())
	case List:
		return apart(line("### ", b.Title), "- "+joined(b.Items, prose, "\n- ")+"\n")
	case Code:
		fence := "```"
		for strings.Contains(string(b), fence) {
			fence += "`"
		}
		return fence + "\n" + indent("", string(b)) + fence + "\n"
	case Fold: // a summary is HTML, in which Markdown means nothing
		summary := unlink.Replace(html.EscapeString(Text(b.Title)))
		return apart("<details><summary>"+summary+"</summary>\n", b.Body.Markdown(), "</details>\n")
	case Figure:
		return "![" + prose(b.Title) + "](" + b.File + ")\n"
	case Table:
		row := func(fields []Field) string { return "| " + joined(fields, stressed, " | ") + " |\n" }
		rule := strings.Repeat("|---", b.Keys) + strings.Repeat("|--:", len(b.Head)-b.Keys) + "|\n"
		return apart(line("### ", b.Title), line("", b.Note), row(Fields(b.Head...))+rule+joined(b.Rows, row, ""))
	}
	return ""
}

// apart puts blank lines between the pieces that are not empty.
func apart(pieces ...string) string {
	return strings.Join(slices.DeleteFunc(pieces, func(s string) bool { return s == "" }), "\n")
}

// line is empty if text is.
func line(marker, text string) string {
	if text == "" {
		return ""
	}
	return marker + prose(text) + "\n"
}

func stressed(f Field) string {
	if f.Text != "" && (f.Tone == Bold || f.Tone == Bad) {
		return "**" + prose(f.String()) + "**"
	}
	return prose(f.String())
}

var (
	// What is special anywhere, what starts a link, and what starts a block.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#]|://|(?i:www)\\.|^[-+=](?:\\s|[-=])|^\\d+[.)](?:\\s|$)")
	// GitHub finds mentions, issue numbers and emoji after it has undone any
	// escapes, so a word joiner has to come between.
	unlink = strings.NewReplacer("@", "@&#8288;", `\#`, `\#&#8288;`)
	emoji  = regexp.MustCompile(`:((?:[a-z0-9+-]|\\_)+:\B)`)
)

// prose escapes text so that it shows as it is, on one line.
func prose(s string) string {
	s = markup.ReplaceAllStringFunc(Text(strings.Join(strings.Fields(s), " ")), func(m string) string {
		i := max(0, strings.IndexAny(m, ".)"))
		return m[:i] + `\` + m[i:]
	})
	return emoji.ReplaceAllString(unlink.Replace(s), ":&#8288;$1")
}
