package render

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Text spells out whatever could command a terminal, break XML, end a line or
// turn the text around it backwards.
func Text(s string) string { return strings.ReplaceAll(Lines(s), "\n", `\n`) }

// Lines is [Text], but line feeds stay.
func Lines(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) || r == '\n' {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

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
	var line strings.Builder
	for _, w := range words {
		line.WriteString(" " + quote(w))
	}
	return strings.TrimPrefix(line.String(), " ")
}

func quote(word string) string {
	switch {
	case bareWord.MatchString(word):
		return word
	case Text(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	quoted := "$'"
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			quoted += fmt.Sprintf(`\%03o`, b)
		} else {
			quoted += string(rune(b))
		}
	}
	return quoted + "'"
}
