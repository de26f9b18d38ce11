package escape

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// reference is what encoding/json makes of s.
func reference(s string) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return b.Bytes()[:b.Len()-1]
}

// Some versions of encoding/json write U+FFFD itself for a bad byte.
var referenceEscapesBadBytes = string(reference("\xff")) == `"\ufffd"`

func sameText(got, want []byte) bool {
	if referenceEscapesBadBytes {
		return bytes.Equal(got, want)
	}
	escaped, itself := []byte(`\ufffd`), []byte("\ufffd")
	return bytes.Equal(bytes.ReplaceAll(got, escaped, itself), bytes.ReplaceAll(want, escaped, itself))
}

type failer interface {
	Fatalf(format string, args ...any)
}

// check compares the quick steps, and appendWords alone, with encoding/json, appending to dst.
func check(t failer, dst []byte, s string) {
	want := append(bytes.Clone(dst), reference(s)...)
	if got := AppendQuoted(dst, s); !sameText(got, want) {
		t.Fatalf("AppendQuoted(%q)\n got %s\nwant %s", s, got, want)
	}
	if got := append(appendWords(append(dst, '"'), s), '"'); !sameText(got, want) {
		t.Fatalf("appendWords(%q)\n got %s\nwant %s", s, got, want)
	}
	if got := ValidUTF8([]byte(s)); got != utf8.ValidString(s) {
		t.Fatalf("ValidUTF8(%q) = %v", s, got)
	}
}

var (
	plainText   = []string{"a", "Z", " ", "!", "#", "[", "]", "<", "&", "\x7f", "plain words"}
	shortEscape = []string{`"`, `\`, "\n", "\t", "\r", "\b"}
	longEscape  = []string{"\f", "\x00.", "\x0b\n", "\x0f\\", "\x10\x1c..", "\a\x1b[K", "\x1b[", "\x1f\""}
	beyondASCII = []string{"é", "\u0080", "\u07ff", "\u0800", "語", "\u2027", "\u202a", "\ud7ff", "\ufffd", "😀", "\U0010ffff"}
	uncommon    = []string{"\u2028", "\u2029", "\x00", "\x1b\x1b\x1b"}
	badUTF8     = []string{
		"\x80", "\xbf", "\xff", "\xc3", "\xe2\x80", "\xf0\x9f\x98", "\xc0\x80", "\xe0\x9f\xbf",
		"\xed\xa0\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\x80\x80\x80\x80\x80",
	}

	// Text drawn from the first few kinds stays on the path that those take.
	kinds = [][]string{plainText, shortEscape, longEscape, beyondASCII, uncommon, badUTF8}
)

func randomText(r *rand.Rand, kinds [][]string, n int) string {
	var b strings.Builder
	for b.Len() < n {
		kind := kinds[r.IntN(len(kinds))]
		if piece := kind[r.IntN(len(kind))]; b.Len()+len(piece) <= n {
			b.WriteString(piece)
		}
	}
	return b.String()
}

func TestEveryLengthAndAlignment(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	dst := make([]byte, 2<<10)
	for n := range 200 {
		for k := range kinds {
			s := randomText(r, kinds[:k+1], n)
			for shift := range 32 {
				check(t, dst[:shift*7%32], (strings.Repeat(" ", shift) + s)[shift:])
			}
		}
	}
}

func TestEveryByteAtEveryPlace(t *testing.T) {
	dst := make([]byte, 0, 1<<10)
	for _, n := range []int{1, 2, 3, 4, 7, 8, 16, 17, 32, 33, 65, 130} {
		text := bytes.Repeat([]byte("x"), n)
		for i := range text {
			for c := range 256 {
				text[i] = byte(c)
				check(t, dst, string(text))
			}
			text[i] = 'x'
		}
	}
}

func TestEveryShuffle(t *testing.T) {
	for choice := range 256 {
		var narrow, wide []byte
		for i := range 8 {
			narrow = append(narrow, [2]byte{'a' + byte(i), "\"\\\b\t\n\r\"\\"[i]}[choice>>i&1])
		}
		for i := range byte(4) {
			wide = append(wide, [4]byte{'a' + i, "\"\f\\\n"[i], 1 + i, 0x1b + i}[choice>>(2*i)&3])
		}
		check(t, nil, strings.Repeat(string(narrow), 4))
		check(t, nil, "\x00..."+strings.Repeat(string(wide), 16))
	}
}

func TestAcrossBoundaries(t *testing.T) {
	for _, boundary := range []int{16, 32, 128, 256, chunkSize} {
		for _, kind := range kinds {
			for _, piece := range kind {
				for back := range len(piece) + 1 {
					head := strings.Repeat("x", boundary-back) + piece
					check(t, nil, head)
					check(t, nil, head+strings.Repeat("y", 300))
					check(t, nil, "\n"+head[1:]+strings.Repeat("y", 300))
				}
			}
		}
	}
}

func TestMatchesEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s strings.Builder
		for range rapid.IntRange(1, 4).Draw(t, "stretches") {
			r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			k := rapid.IntRange(1, len(kinds)).Draw(t, "kinds")
			s.WriteString(randomText(r, kinds[:k], rapid.IntRange(0, 3*chunkSize).Draw(t, "length")))
		}
		check(t, make([]byte, 3, rapid.IntRange(3, 2*s.Len()+3).Draw(t, "capacity")), s.String())
	})
}

func TestGrowthIsModest(t *testing.T) {
	for _, line := range []string{"no escapes", "\tif err != nil { // comment\n", "\x1b[32mok\x1b[0m ✓\n", "\x00", "\xff"} {
		for _, size := range []int{10 << 10, 1 << 20} {
			out := AppendQuoted(nil, strings.Repeat(line, size/len(line)))
			assert.LessOrEqual(t, cap(out), 2*len(out), "%q, %d bytes", line, size)
		}
	}
}

func TestNoAllocationInAUsedBuffer(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for k := range kinds {
		s := randomText(r, kinds[:k+1], 5*chunkSize)
		buf := AppendQuoted(nil, s)
		require.Zero(t, testing.AllocsPerRun(3, func() { buf = AppendQuoted(buf[:0], s) }))
	}
}

func FuzzAppendQuoted(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for k := range kinds {
		f.Add(randomText(r, kinds[:k+1], 20), uint16(0), uint16(0))
		f.Add(randomText(r, kinds[:k+1], 200), uint16(chunkSize-100), uint16(5000))
	}
	f.Fuzz(func(t *testing.T, s string, lead, room uint16) {
		// The lead moves s in memory, and across the ends of blocks and chunks.
		led := strings.Repeat("x", int(lead)%(chunkSize+64)) + s
		dst := make([]byte, room%32, room%(8<<10))
		check(t, dst, led)
		check(t, dst, led[len(led)-len(s):])
	})
}

// A false alarm from verbatimUTF8 would only cost time, so no test of the output can see one.
func TestVerbatimUTF8IsExact(t *testing.T) {
	text := bytes.Repeat([]byte("x"), 40)
	try := func(at int, sequence ...byte) {
		copy(text[at:], sequence)
		want := utf8.Valid(text) && !bytes.Contains(text, []byte("\u2028")) && !bytes.Contains(text, []byte("\u2029"))
		if got := verbatimUTF8(string(text)); got != want {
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
