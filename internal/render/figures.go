package render

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Digits writes v to three significant digits, or more if it is 1,000 or over.
func Digits(v float64) string {
	decimals := 0
	if v != 0 && math.Abs(v) < 1000 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
		decimals = min(max(2-int(math.Floor(math.Log10(math.Abs(v)))), 0), 6)
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// scaled writes v in the largest of units that leaves it under 1,000.
func scaled(v, step float64, units ...string) string {
	for len(units) > 1 && math.Abs(v) >= 999.5 {
		v, units = v/step, units[1:]
	}
	return Digits(v) + units[0]
}

// Duration writes nanoseconds in the unit that suits them.
func Duration(ns float64) string { return scaled(ns, 1000, "ns", "µs", "ms", "s") }

// Bytes writes a count of bytes in binary units.
func Bytes(n float64) string {
	if n < 999.5 {
		return Count(n) + "B"
	}
	return scaled(n, 1024, "B", "KB", "MB", "GB")
}

var trailingZeros = regexp.MustCompile(`\.0+(\D|$)|(\.\d*[1-9])0+(\D|$)`)

// Terse drops the zeros that pad a figure to three digits.
func Terse(figure string) string { return trailingZeros.ReplaceAllString(figure, "$1$2$3") }

// Count writes a whole number with commas.
func Count(n float64) string {
	s := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Percent writes a share, such as 0.1, with a decimal unless it is 1,000% or over.
func Percent(share float64) string {
	switch size := math.Abs(share); {
	case math.IsInf(size, 0):
		return strings.TrimSuffix(fmt.Sprintf("%.0f", math.Copysign(1, share)), "1") + "∞"
	case size < 0.0005:
		return "0.0%"
	case size < 9.9995:
		return fmt.Sprintf("%.1f%%", 100*share)
	case size < 9999:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.0e%%", 100*share)
}

// Signed puts a plus before a figure that has no minus.
func Signed(figure string) string {
	if strings.HasPrefix(figure, "-") {
		return figure
	}
	return "+" + figure
}

// Change writes a relative change with its sign, in at most eight columns.
func Change(delta float64) string { return Signed(Percent(delta)) }

// Interval writes the bounds of a change.
func Interval(low, high float64) string { return Change(low) + " to " + Change(high) }
