// Package escape writes JSON strings. Its output is that of encoding/json with
// HTML escaping off: invalid UTF-8 becomes \ufffd, and U+2028 and U+2029 are
// escaped.
//
// It uses AVX2 where the processor has it, unless built with the tag purego.
package escape

import (
	"encoding/binary"
	"slices"
)

// AppendQuoted appends s to dst as a JSON string. It may write to any of dst's
// spare capacity.
func AppendQuoted(dst []byte, s string) []byte {
	n := len(s)
	if cap(dst)-len(dst) < n+2 {
		dst = reserve(dst, n)
	}
	whole := dst[:len(dst)+n+2]
	out := whole[len(dst):]
	out[0], out[n+1] = '"', '"'
	out = out[1:]

	// Most strings are short and need no escapes. Two loads that overlap
	// cover each range of lengths, with no loop and no call.
	switch {
	case n > 16:
		if n <= chunkSize && copyPlain(out, s) == n {
			return whole
		}
	case n >= 8:
		head, tail := load64(s), load64(s[n-8:])
		binary.LittleEndian.PutUint64(out, head)
		binary.LittleEndian.PutUint64(out[n-8:], tail)
		if special(head)|special(tail) == 0 {
			return whole
		}
	case n >= 4:
		head, tail := load32(s), load32(s[n-4:])
		binary.LittleEndian.PutUint32(out, head)
		binary.LittleEndian.PutUint32(out[n-4:], tail)
		if special(uint64(head)<<32|uint64(tail)) == 0 {
			return whole
		}
	case n > 0:
		a, b, c := s[0], s[n/2], s[n-1]
		out[0], out[n/2], out[n-1] = a, b, c
		if plain[a] && plain[b] && plain[c] {
			return whole
		}
	default:
		return whole
	}
	return append(appendText(whole[:len(dst)+1], s), '"')
}

// reserve makes room for n bytes of ordinary text. The worst case is six times
// that, and is left to grow as it goes.
func reserve(dst []byte, n int) []byte {
	return slices.Grow(dst, n+n/8+wordSlack)
}
