//go:build !purego

package escape

import (
	"bytes"
	"testing"
	"unicode/utf8"
)

func TestWithoutAVX2(t *testing.T) {
	defer func(was bool) { useAVX2 = was }(useAVX2)
	useAVX2 = false
	TestAcrossBoundaries(t)
}

// A false alarm from verbatimUTF8 would only cost time, so no test of the output can see one.
func TestVerbatimUTF8IsExact(t *testing.T) {
	if !useAVX2 {
		t.Skip("the processor has no AVX2")
	}
	text := bytes.Repeat([]byte("x"), 40)
	try := func(at int, sequence ...byte) {
		copy(text[at:], sequence)
		want := utf8.Valid(text) && !bytes.Contains(text, []byte("\u2028")) && !bytes.Contains(text, []byte("\u2029"))
		if got := verbatimUTF8(&text[0], len(text)); got != want {
			t.Fatalf("verbatimUTF8(%q) = %v", text, got)
		}
		copy(text[at:], "xxxx")
	}
	edges := []byte{'x', 0x80, 0xA8, 0xA9, 0xBF, 0xC2}
	for pair := range 1 << 16 {
		for i, third := range edges {
			for _, fourth := range []byte{'x', 0x80} {
				try([]int{0, 14, 29, 30, 31, 36}[(i+pair)%6], byte(pair>>8), byte(pair), third, fourth)
			}
		}
	}
}
