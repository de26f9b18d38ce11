package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// skipText is skipString from within a string, at any place but inside an escape.
func skipText(data []byte, i int) int {
	for {
		// Pass over plain text a word at a time. A borrow can mark a byte
		// wrongly, but only after one that is marked rightly.
		for i+8 <= len(data) {
			w := binary.LittleEndian.Uint64(data[i:])
			special := ((w ^ lowBits*'"' - lowBits) | (w ^ lowBits*'\\' - lowBits) | (w - lowBits*' ')) &^ w & highBits
			if special != 0 {
				i += bits.TrailingZeros64(special) / 8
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
