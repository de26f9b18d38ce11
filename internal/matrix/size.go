package matrix

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Size is a length of encoded result, in bytes.
type Size int

// Sizes are binary: 1KB is 1,024 bytes.
const (
	KB Size = 1 << 10
	MB Size = 1 << 20

	MinSize Size = 100
	MaxSize      = 16 * MB
)

// String uses the largest unit that keeps the size exact.
func (s Size) String() string {
	switch {
	case s > 0 && s%MB == 0:
		return fmt.Sprintf("%dMB", int(s/MB))
	case s > 0 && s%KB == 0:
		return fmt.Sprintf("%dKB", int(s/KB))
	}
	return fmt.Sprintf("%dB", int(s))
}

// ParseSize reads a size that can be generated, such as 1kb, 1KiB or 1024.
func ParseSize(text string) (Size, error) {
	s, err := ParseAnySize(text)
	if err == nil && (s < MinSize || s > MaxSize) {
		return 0, fmt.Errorf("size %q is out of range; choose from %s to %s", text, MinSize, MaxSize)
	}
	return s, err
}

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(?:([kmg])(?:i?b)?|b)?$`)

// ParseAnySize is [ParseSize] without its limits, which recorded payloads do not keep to.
func ParseAnySize(text string) (Size, error) {
	m := sizeSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if m == nil {
		return 0, fmt.Errorf("unknown size %q; write one such as 100B, 10KB or 1MB", text)
	}
	n, _ := strconv.ParseFloat(m[1], 64) // the syntax is checked; overflow is clamped below
	unit := map[string]Size{"": 1, "k": KB, "m": MB, "g": KB * MB}[m[2]]
	return Size(min(math.Round(n*float64(unit)), math.MaxInt32)), nil
}
