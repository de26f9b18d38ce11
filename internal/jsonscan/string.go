package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// special marks the quotes, backslashes and control characters among the first
// 8 bytes of text, each in its top bit. A borrow can mark a byte wrongly, but
// only after one that is marked rightly.
func special(text []byte) uint64 {
	w := binary.LittleEndian.Uint64(text)
	// Flipping bit 1 moves the quote to just above the control characters.
	return ((w ^ lowBits*2 - lowBits*0x21) | (w ^ lowBits*'\\' - lowBits)) &^ w & highBits
}

// skipText is skipString from within a string, at any place but inside an escape.
func skipText(data []byte, i int) int {
	for {
		for i+8 <= len(data) {
			if marks := special(data[i:]); marks != 0 {
				i += bits.TrailingZeros64(marks) / 8
				break
			}
			i += 8
		}
		switch c := at(data, i); {
		case c == '"':
			return i + 1
		case c == '\\':
			if shortEscape[at(data, i+1)] {
				i += 2
			} else if i = skipUnicodeEscape(data, i); i < 0 {
				return i
			}
		case c < ' ':
			return ^i
		default:
			i++
		}
	}
}

var shortEscape = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

func skipUnicodeEscape(data []byte, i int) int {
	if at(data, i+1) != 'u' {
		return ^(i + 1)
	}
	for j := i + 2; j < i+6; j++ {
		if c := at(data, j); c-'0' > 9 && c|0x20-'a' > 5 {
			return ^j
		}
	}
	return i + 6
}
