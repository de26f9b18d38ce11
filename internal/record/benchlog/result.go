package benchlog

import (
	"regexp"
	"strings"
)

// An openLine is a result line that may not be whole yet. Go prints the name before
// the benchmark runs, so the program's own output can come between it and the
// figures; and a terminal or mailer can wrap the line anywhere.
type openLine struct {
	name    string
	first   string // the name as it stood on its first line
	figures string // the count, then values and units, as far as they have come
	line    int
	alone   bool // the name had its first line to itself
	logged  bool // other output followed the name
	mayWrap bool // the latest line was long enough to have been cut within a word
	last    bool // the log ends with it
}

const (
	value = ` (?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|NaN|[-+]?Inf)`
	pair  = value + ` [^\d ]\S*`
)

var (
	resultName   = regexp.MustCompile(`^Benchmark[\p{Lu}\pN_/-]\S*[^:]$|^Benchmark\p{Lu}$`)
	wholeFigures = regexp.MustCompile(`^\d+(?:` + pair + `)+`)
	cutFigures   = regexp.MustCompile(`^(?:\d+(?:` + pair + `)*(?:` + value + `)?)?$`)
	// Other output may run into the count, which is then too high.
	lateFigures = regexp.MustCompile(`^\d+` + value + ` \pL\S*/.*|\d{1,10}` + value + ` ns/op.*`)
	rate        = regexp.MustCompile(`\S/(?:op|s|sec)$`)
	// stump matches the beginning of a unit that go test prints.
	stump = regexp.MustCompile(` (?:(?:ns|B|allocs)(?:/o?)?|n|M|MB/?|a|all?|alloc?)$`)
	// wrapEnd matches how a wrapped line can end, as a log line like "5 retries" does not.
	wrapEnd = regexp.MustCompile(`(?:^|/\S*|[\d.])$|` + stump.String())
)

// beginResult returns nil unless line begins with a benchmark's name.
func beginResult(line, words string) *openLine {
	name, rest, _ := strings.Cut(words, " ")
	if !strings.HasPrefix(name, "Benchmark") {
		return nil
	}
	r := &openLine{name: name, first: name, figures: rest, alone: rest == "", mayWrap: mayWrap(line)}
	if !cutFigures.MatchString(rest) {
		r.figures, r.logged = lateFigures.FindString(rest), true
	}
	if !r.measured() && !resultName.MatchString(name) {
		return nil
	}
	return r
}

func mayWrap(line string) bool {
	const narrowest = 30 // columns
	return len(line)+7*strings.Count(line, "\t") >= narrowest
}

// measured reports whether the result has a value and its unit.
func (r *openLine) measured() bool { return wholeFigures.MatchString(r.figures) }

// printed reports whether next is only the running benchmark printing its own name.
func (r *openLine) printed(next *openLine) bool {
	return r != nil && r.logged && !r.measured() && strings.HasPrefix(r.name, next.name+"-")
}

// extend reports whether line is more of the result, and if so takes it in.
func (r *openLine) extend(line, words string) bool {
	fits := func(figures string) bool { return cutFigures.MatchString(figures) && wrapEnd.MatchString(figures) }
	word, rest, _ := strings.Cut(words, " ")
	late, spaced, glued := lateFigures.FindString(words), strings.TrimSpace(r.figures+" "+words), r.figures+words
	inUnit := !rate.MatchString(r.figures) && rate.MatchString(r.figures+word) && r.measured()
	inCount := !r.logged && !strings.Contains(r.figures, " ") && late == words && strings.HasPrefix(line, word)
	switch {
	case r.mayWrap && (inCount || inUnit) && fits(glued):
		r.figures = glued
	case !r.measured() && late == words: // any numbers before these were the program's
		r.figures = late
	case fits(spaced):
		r.figures = spaced
	case r.mayWrap && r.figures == "" && !r.logged && cutFigures.MatchString(rest):
		r.name, r.figures = r.name+word, rest
	case r.mayWrap && r.figures != "" && !rate.MatchString(r.figures) && fits(glued):
		r.figures = glued
	case !r.measured() && late != "":
		r.figures = late
	default:
		r.logged, r.mayWrap = true, false
		return false
	}
	r.mayWrap = mayWrap(line)
	return true
}

// split returns the figures that are whole, and whatever follows them. A custom
// unit such as "B" looks like a stump, so one is dropped only where the log ends.
func (r *openLine) split() (figures, rest string) {
	figures = r.figures
	if cut := stump.FindString(figures); r.last || strings.Contains(cut, "/") {
		figures = strings.TrimSuffix(figures, cut)
	}
	figures = wholeFigures.FindString(figures)
	return figures, strings.TrimSpace(r.figures[len(figures):])
}
