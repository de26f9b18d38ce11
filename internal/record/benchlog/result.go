package benchlog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A result is a result line that may not be whole yet. Go prints the name before
// the benchmark runs, so the program's own output can come between it and the
// figures; and a terminal or mailer can wrap the line anywhere.
type result struct {
	name    string
	first   string   // the name as it stood on its first line
	fields  []string // iterations, then values and units in turn
	line    int
	alone   bool // the name had its first line to itself
	logged  bool // other output followed the name
	mayWrap bool // the last line was long enough to have been cut within a word
}

var (
	resultName = regexp.MustCompile(`^\s*Benchmark[\p{Lu}\pN_/-]`)
	// rate matches a whole unit of the usual form.
	rate       = regexp.MustCompile(`./(?:op|s|sec)$`)
	knownUnits = []string{"ns/op", "MB/s", "B/op", "allocs/op", "cpu-ns/op"}
)

func startsResult(text string) bool { return resultName.MatchString(text) }

// words splits text, leaving out the rules of a table.
func words(text string) []string {
	return slices.DeleteFunc(strings.Fields(text), func(w string) bool { return w == "|" || w == "│" })
}

// newResult reads a line that begins with a benchmark's name.
func newResult(text string, line int) *result {
	all := words(text)
	r := &result{name: all[0], first: all[0], line: line, alone: len(all) == 1, mayWrap: mayWrap(text)}
	switch rest := all[1:]; {
	case sound(rest) == len(rest), sound(rest) >= 3 && strings.Contains(rest[2], "/"):
		r.fields = rest
	default:
		r.fields, r.logged = figures(rest), true
	}
	return r
}

func mayWrap(text string) bool {
	const narrowest = 30 // columns
	return len(text)+7*strings.Count(text, "\t") >= narrowest
}

// sound returns how many of fields fit the form of a result.
func sound(fields []string) int {
	for i, field := range fields {
		_, err := strconv.ParseFloat(field, 64)
		switch {
		case i == 0 && strings.Trim(field, "0123456789") != "":
			return 0
		case i%2 == 1 && err != nil:
			return i
		case i > 0 && i%2 == 0 && err == nil:
			return i
		}
	}
	return len(fields)
}

// figures finds a result's figures after other output on the same line.
func figures(fields []string) []string {
	i := slices.Index(fields, "ns/op") - 2
	if i < 0 || strings.TrimRight(fields[i], "0123456789") == fields[i] {
		return nil
	}
	found := append([]string{"0"}, fields[i+1:]...) // the output may run into the iterations
	if sound(found) < 3 {
		return nil
	}
	return found
}

// measured reports whether the result has a value and its unit.
func (r *result) measured() bool { return sound(r.fields) >= 3 }

// extend reports whether text is more of the result, and if so takes it in.
func (r *result) extend(text string) bool {
	more := words(text)
	fields, name := r.joined(more)
	if fields == nil {
		r.logged, r.mayWrap = true, false
		return false
	}
	r.fields, r.name, r.mayWrap = fields, name, mayWrap(text)
	return true
}

// joined returns the fields and name that more would give, or nil fields.
func (r *result) joined(more []string) (fields []string, name string) {
	whole := func(fields []string) bool { return sound(fields) == len(fields) }
	n := len(r.fields)
	if !r.measured() && len(more) >= 3 && sound(more) >= 3 && strings.Contains(more[2], "/") {
		return more, r.name // any numbers before these were the program's
	}

	if r.mayWrap && n >= 3 && n%2 == 1 && !rate.MatchString(r.fields[n-1]) {
		unit := r.fields[n-1] + more[0]
		if glued := slices.Concat(r.fields[:n-1], []string{unit}, more[1:]); rate.MatchString(unit) && whole(glued) {
			return glued, r.name
		}
	}
	if spaced := slices.Concat(r.fields, more); whole(spaced) && r.accepts(spaced) {
		return spaced, r.name
	}
	if r.mayWrap && n == 0 && whole(more[1:]) {
		return more[1:], r.name + more[0]
	}
	if r.mayWrap && n > 0 && (n == 1 || n%2 == 0) {
		if glued := slices.Concat(r.fields[:n-1], []string{r.fields[n-1] + more[0]}, more[1:]); whole(glued) && r.accepts(glued) {
			return glued, r.name
		}
	}
	if !r.measured() {
		return figures(more), r.name
	}
	return nil, ""
}

// accepts reports whether the units that fields would add look like units, and
// not like the words of a log line such as "5 retries".
func (r *result) accepts(fields []string) bool {
	for i := max(2, len(r.fields)+len(r.fields)%2); i < len(fields); i += 2 {
		isRate := strings.Contains(fields[i], "/") || cutUnit(fields[i])
		amongRates := slices.ContainsFunc(fields[i:], rate.MatchString)
		if !isRate && !amongRates || slices.Contains(fields[:i], fields[i]) {
			return false
		}
	}
	return true
}

// cutUnit reports whether word is only the beginning of a unit that go test prints.
func cutUnit(word string) bool {
	return slices.ContainsFunc(knownUnits, func(unit string) bool { return unit != word && strings.HasPrefix(unit, word) })
}
