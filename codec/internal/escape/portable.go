package escape

import (
	"encoding/binary"
	"unsafe"
)

func copyPlainPortable(out []byte, s string) int {
	last := len(s) - 16
	for i := 0; ; i = min(i+16, last) {
		from, to := s[i:i+16], out[i:i+16]
		a, b := load64(from), load64(from[8:])
		if special(a)|special(b) != 0 {
			return i
		}
		binary.LittleEndian.PutUint64(to, a)
		binary.LittleEndian.PutUint64(to[8:], b)
		if i == last {
			return len(s)
		}
	}
}

// widths repeats the lengths in spellings, in the form that is quickest to add.
var widths = func() (t [256]int) {
	for c, text := range spellings {
		t[c] = int(text[len(text)-1])
	}
	return t
}()

// expandPortable stores a whole word from a table for every byte, and moves on
// by the length of its spelling. That is more work than skipping to the next
// escape, and on source code quicker, because there is no branch to mispredict.
func expandPortable(out []byte, s string) (n int, ascii, complete bool) {
	const block = 16
	const _ = uint(blockSlack - (block*len(`\u0000`) + len(spelling{}))) // a block fits in the slack

	// The check of the room stands in for a check of bounds at each byte.
	base := unsafe.Pointer(unsafe.SliceData(out))
	put := func(n int, c byte) int {
		*(*spelling)(unsafe.Add(base, n)) = spellings[c]
		return n + widths[c]
	}
	var seen uint64
	text := unsafe.Slice(unsafe.StringData(s), len(s))
	for i := 0; len(out)-n >= blockSlack; i += block {
		if len(text)-i <= block {
			for _, c := range text[i:] {
				seen |= uint64(c)
				n = put(n, c)
			}
			return n, seen&highBits == 0, true
		}
		in := (*[block]byte)(text[i : i+block])
		a, b := binary.LittleEndian.Uint64(in[:]), binary.LittleEndian.Uint64(in[8:])
		seen |= a | b
		// Where escapes have been few, as in prose, it pays to look for them first.
		if n <= i+i>>5 && special(a)&^a|special(b)&^b == 0 {
			*(*[block]byte)(unsafe.Add(base, n)) = *in
			n += block
			continue
		}
		n = put(put(put(put(n, in[0]), in[1]), in[2]), in[3])
		n = put(put(put(put(n, in[4]), in[5]), in[6]), in[7])
		n = put(put(put(put(n, in[8]), in[9]), in[10]), in[11])
		n = put(put(put(put(n, in[12]), in[13]), in[14]), in[15])
	}
	return -1, false, false
}

// The states of a machine that reads UTF-8. A state is also the place, in each
// word of transitions, of the six bits that hold the next state. So a step is
// one shift, and no branch depends on the script.
const (
	broken = 6 * iota
	between
	needsTwo
	needsThree
	afterE0
	afterE2
	afterE280
	afterED
	afterF0
	afterF4
	needsOne // has only four bits, which is enough for broken and between

	stateMask = 63
)

var transitions = func() (t [256]uint64) {
	for _, r := range []struct{ from, first, last, to int }{
		{between, 0x00, 0x7F, between},
		{between, 0xC2, 0xDF, needsOne},
		{between, 0xE0, 0xE0, afterE0},
		{between, 0xE1, 0xE1, needsTwo},
		{between, 0xE2, 0xE2, afterE2},
		{between, 0xE3, 0xEC, needsTwo},
		{between, 0xED, 0xED, afterED},
		{between, 0xEE, 0xEF, needsTwo},
		{between, 0xF0, 0xF0, afterF0},
		{between, 0xF1, 0xF3, needsThree},
		{between, 0xF4, 0xF4, afterF4},
		{needsOne, 0x80, 0xBF, between},
		{needsTwo, 0x80, 0xBF, needsOne},
		{needsThree, 0x80, 0xBF, needsTwo},
		{afterE0, 0xA0, 0xBF, needsOne}, // no overlong form
		{afterED, 0x80, 0x9F, needsOne}, // no surrogate
		{afterF0, 0x90, 0xBF, needsTwo}, // no overlong form
		{afterF4, 0x80, 0x8F, needsTwo}, // nothing past U+10FFFF
		{afterE2, 0x80, 0x80, afterE280},
		{afterE2, 0x81, 0xBF, needsOne},
		{afterE280, 0x80, 0xA7, between}, // no U+2028 or U+2029
		{afterE280, 0xAA, 0xBF, between},
	} {
		for c := r.first; c <= r.last; c++ {
			t[c] |= uint64(r.to) << r.from
		}
	}
	return t
}()

func verbatimUTF8Portable(s string) bool {
	step := func(state uint64, c byte) uint64 { return transitions[c] >> (state & stateMask) }
	state := uint64(between)
	for ; len(s) > 32; s = s[32:] {
		if (load64(s)|load64(s[8:])|load64(s[16:])|load64(s[24:]))&highBits == 0 {
			state = step(state, ' ')
			continue
		}
		for i := 0; i < 32; i += 8 {
			w := s[i : i+8]
			state = step(step(step(step(state, w[0]), w[1]), w[2]), w[3])
			state = step(step(step(step(state, w[4]), w[5]), w[6]), w[7])
		}
	}
	for i := range len(s) {
		state = step(state, s[i])
	}
	return state&stateMask == between
}
