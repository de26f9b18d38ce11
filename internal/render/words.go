package render

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/acp-bench/acp-bench/internal/lists"
)

// Text spells out whatever could command a terminal, break XML, end a line or
// turn the text around it backwards.
func Text(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// Lines is [Text], but line feeds stay.
func Lines(s string) string { return strings.Join(lists.Map(strings.Split(s, "\n"), Text), "\n") }

// Plural counts things. A noun whose plural is not made with an s is followed by it.
func Plural(n int, noun string, irregular ...string) string {
	if n != 1 {
		noun = append(irregular, noun+"s")[0]
	}
	return Count(float64(n)) + " " + noun
}

// Join joins up to limit items in prose, and counts the rest.
func Join(items []string, limit int) string {
	if len(items) > limit {
		keep := max(1, limit-1)
		items = append(slices.Clone(items[:keep]), fmt.Sprintf("%d more", len(items)-keep))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// First gives the first of some sentences, and counts the rest.
func First(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return fmt.Sprintf("%s (and %d more)", items[0], len(items)-1)
}

var bareWord = regexp.MustCompile(`^(?:~/|[\w@%+:,./-])[\w@%+:,./=-]*$`)

// Command quotes words so that a shell reads them back exactly, in printable
// characters on one line. A leading ~/ is left for the shell to expand.
func Command(words ...string) string {
	return strings.Join(lists.Map(words, func(w string) string {
		switch {
		case bareWord.MatchString(w):
			return w
		case Text(w) == w:
			return "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
		}
		quoted := "$'"
		for _, b := range []byte(w) {
			if b < ' ' || b > '~' || b == '\'' || b == '\\' {
				quoted += fmt.Sprintf(`\%03o`, b)
			} else {
				quoted += string(rune(b))
			}
		}
		return quoted + "'"
	}), " ")
}
