package escape

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080

	hex = "0123456789abcdef"

	// wordSlack is the most that one step of appendWords writes: seven plain
	// bytes, then an escape stored as a whole word.
	wordSlack = 16
)

// letters holds what follows the backslash in each escape of two bytes.
var letters = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// plain marks the ASCII that stands for itself.
var plain = func() (t [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		t[c] = letters[c] == 0
	}
	return t
}()

// A spelling is the output for one character, with its length in the last byte.
type spelling [8]byte

func spell(text string) (s spelling) {
	s[len(s)-1] = byte(copy(s[:], text))
	return s
}

var (
	replacement = spell(`\ufffd`)
	separators  = [2]spelling{spell(`\u2028`), spell(`\u2029`)}

	// In spellings, a byte beyond ASCII stands for itself.
	spellings = func() (t [256]spelling) {
		for c := range t {
			switch {
			case c >= utf8.RuneSelf || plain[c]:
				t[c] = spell(string([]byte{byte(c)}))
			case letters[c] != 0:
				t[c] = spell(`\` + string(rune(letters[c])))
			default:
				t[c] = spell(`\u00` + string(hex[c>>4]) + string(hex[c&15]))
			}
		}
		return t
	}()
)

func load64(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }
func load32(s string) uint32 { return binary.LittleEndian.Uint32([]byte(s[:4])) }

// special sets the high bit of each byte of w that is not plain. A borrow can
// mark a byte wrongly, but only after one that is marked rightly.
func special(w uint64) uint64 {
	// Flipping bit 1 moves the quote to just above the control characters.
	return (w | (w ^ lowBits*2 - lowBits*0x21) | (w ^ lowBits*'\\' - lowBits)) & highBits
}

// appendWords appends s escaped, without quotes, a word at a time. It takes any
// text, and so what the quicker steps give up on.
func appendWords(dst []byte, s string) []byte {
	out, n := dst[:cap(dst)], len(dst)
	for i := 0; i < len(s); {
		if len(out)-n < wordSlack {
			out = slices.Grow(out[:n], len(s)-i+wordSlack)
			out = out[:cap(out)]
		}
		if len(s)-i >= 8 {
			w := load64(s[i:])
			binary.LittleEndian.PutUint64(out[n:], w)
			marks := special(w)
			if marks == 0 {
				i, n = i+8, n+8
				continue
			}
			run := bits.TrailingZeros64(marks) / 8
			i, n = i+run, n+run
		}
		var text *spelling
		if c := s[i]; c < utf8.RuneSelf {
			text = &spellings[c]
			i++
		} else {
			r, size := utf8.DecodeRuneInString(s[i:])
			switch {
			case size == 1:
				text = &replacement
			case r == '\u2028' || r == '\u2029':
				text = &separators[r&1]
			default:
				n += copy(out[n:], s[i:i+size])
				i += size
				continue
			}
			i += size
		}
		*(*spelling)(out[n:]) = *text
		n += int(text[len(text)-1])
	}
	return out[:n]
}
