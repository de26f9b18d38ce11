package report

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// digits writes v to three significant digits, or more if it is 1,000 or over.
func digits(v float64) string {
	decimals := 0
	if v = round3(v); v != 0 {
		decimals = min(max(2-int(math.Floor(math.Log10(math.Abs(v)))), 0), 6)
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

func round3(v float64) float64 {
	if math.Abs(v) < 1000 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	}
	return v
}

// scaled writes v in the largest of units that leaves it under 1,000.
func scaled(v, step float64, units ...string) string {
	for len(units) > 1 && math.Abs(v) >= 999.5 {
		v, units = v/step, units[1:]
	}
	return digits(v) + units[0]
}

func duration(ns float64) string { return scaled(ns, 1000, "ns", "µs", "ms", "s") }

func byteCount(n float64) string {
	if n < 999.5 {
		return count(n) + "B"
	}
	return scaled(n, 1024, "B", "KB", "MB", "GB")
}

var trailingZeros = regexp.MustCompile(`\.0+(\D|$)|(\.\d*[1-9])0+(\D|$)`)

// terse drops the zeros that pad a figure to three digits.
func terse(figure string) string { return trailingZeros.ReplaceAllString(figure, "$1$2$3") }

// sizeName is a size's own name if that is short, and otherwise close to it.
func sizeName(s matrix.Size) string {
	if name := s.String(); len(name) <= len("100KB") {
		return name
	}
	return terse(byteCount(float64(s)))
}

// count writes a whole number with commas.
func count(n float64) string {
	s := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(float64(n)) + " " + noun
}

// percent writes a share with a decimal only where it is under 10%.
func percent(share float64) string {
	p := 100 * share
	switch {
	case math.Abs(p) < 0.05:
		return "0.0%"
	case math.Abs(p) < 9.95:
		return fmt.Sprintf("%.1f%%", p)
	}
	return count(p) + "%"
}

// smallPercent keeps the digits of a share however small it is.
func smallPercent(share float64) string { return terse(digits(100*share)) + "%" }

func signed(figure string) string {
	if strings.HasPrefix(figure, "-") {
		return figure
	}
	return "+" + figure
}

func change(delta float64) string { return signed(percent(delta)) }

// spread writes an interval as benchstat does: its longer arm, relative to the value.
func spread(e advice.Estimate) string {
	switch {
	case !e.Bounded():
		return "±∞"
	case e.Value == 0:
		return ""
	}
	return fmt.Sprintf("±%.0f%%", 100*max(e.High-e.Value, e.Value-e.Low)/e.Value)
}

// finePercent is for an interval, whose ends may be less than a point apart.
func finePercent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func interval(low, high float64) string {
	return signed(finePercent(low)) + " to " + signed(finePercent(high))
}

// judged writes a difference with its interval, and says so if it is not one.
func judged(d *advice.Difference) string {
	if d.Verdict == advice.Untested {
		return change(d.Delta) + ", untested"
	}
	finding := string(d.Verdict)
	if d.Verdict.Decided() {
		finding = signed(finePercent(d.Delta))
	}
	return fmt.Sprintf("%s [%s, %s]", finding, signed(finePercent(d.Low)), signed(finePercent(d.High)))
}

// list joins up to limit items in prose, and counts the rest.
func list(items []string, limit int) string {
	if len(items) > limit {
		items = append(slices.Clone(items[:limit-1]), fmt.Sprintf("%d more", len(items)-limit+1))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func payloadName(c matrix.Cell) string { return fmt.Sprintf("%s %s", c.Shape, sizeName(c.Size)) }
func cellName(c matrix.Cell) string    { return fmt.Sprintf("%s on %s", payloadName(c), c.Path) }

// cellsInBrief names cells as in "file and list at 1KB and 1MB; raw at 1KB on ws",
// leaving out a path that goes without saying.
func cellsInBrief(cells []matrix.Cell, understood matrix.Path) string {
	const most = 3
	at := func(sizes []matrix.Cell) string {
		text := " at " + list(each(sizes, func(c matrix.Cell) string { return sizeName(c.Size) }), 5)
		if sizes[0].Path != understood {
			text += " on " + string(sizes[0].Path)
		}
		return text
	}
	sweeps := groups(cells, func(c matrix.Cell) sweep { return sweep{c.Path, c.Shape} })
	parts := each(groups(sweeps, at), func(alike [][]matrix.Cell) string {
		return list(each(alike, func(sizes []matrix.Cell) string { return string(sizes[0].Shape) }), 4) + at(alike[0])
	})
	if len(parts) > most {
		parts = append(parts[:most], "and more")
	}
	return strings.Join(parts, "; ")
}

// printable replaces whatever could command a terminal, break XML or turn the
// text around it backwards. Line feeds stay.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Noncharacter_Code_Point):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func oneLine(s string) string { return strings.ReplaceAll(printable(s), "\n", " ") }

var bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+:,./=-]*$`)

// shellCommand quotes words so that a shell reads them back exactly, in
// printable characters on one line.
func shellCommand(words []string) string {
	return strings.Join(each(words, func(w string) string {
		switch {
		case bareWord.MatchString(w):
			return w
		case render.Text(w) == w && oneLine(w) == w:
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

func each[T, U any](all []T, f func(T) U) []U {
	out := make([]U, len(all))
	for i, v := range all {
		out[i] = f(v)
	}
	return out
}

func only[T any](all []T, keep func(T) bool) (kept []T) {
	for _, v := range all {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// distinct returns the keys of all, in the order that they first appear.
func distinct[T any, K comparable](all []T, key func(T) K) (keys []K) {
	seen := map[K]bool{}
	for _, v := range all {
		if k := key(v); !seen[k] {
			seen[k], keys = true, append(keys, k)
		}
	}
	return keys
}

// groups divides all by key, in the order that the keys first appear.
func groups[T any, K comparable](all []T, key func(T) K) [][]T {
	byKey := map[K][]T{}
	for _, v := range all {
		byKey[key(v)] = append(byKey[key(v)], v)
	}
	return each(distinct(all, key), func(k K) []T { return byKey[k] })
}
