//go:build !purego

package escape

import "bytes"

// A vector is the content of an AVX2 register. VPSHUFB treats its halves apart,
// so a lookup table of 16 entries is held twice.
type vector [32]byte

func repeat(pattern ...byte) vector {
	return vector(bytes.Repeat(pattern, len(vector{})/len(pattern)))
}

// The forms that a byte can take in the output.
const (
	asItself  = iota
	asLetter  // \n
	asLowHex  // \u000b
	asHighHex // \u001b
)

// pieces is what escapes are made of, besides their last character.
const pieces = `\u01`

// common is the bytes that the narrow loop escapes. Their low nibbles differ,
// which is why the form feed is left out: it shares one with the backslash.
const common = "\"\\\b\t\n\r"

// tables holds what the assembly reads, at offsets that it takes from go_asm.h.
var tables = newTables()

var _ = &tables // linters do not read assembly

type lookup struct {
	// narrow holds the shuffle that puts a backslash before some of 8 bytes,
	// for each mask of those bytes. Its input is the bytes, then pieces.
	narrow [256][16]byte

	// wide holds the shuffle that spells out 4 bytes, for each choice of their
	// forms: the low bits in one nibble, the high bits in the next. Its input
	// is their last characters, then pieces.
	wide       [256][16]byte
	wideLength [256]uint16

	// By a byte's low nibble.
	common       vector // the byte of common that has it, if any
	commonLetter vector // that byte's letter
	hexDigit     vector

	// The faults of UTF-8 that a pair of bytes may have, by three of its nibbles.
	firstHigh, firstLow, secondHigh vector

	pieces, f vector

	x01, x02, x0C, x0F, x1F, x20, x21, x5C, x60, x70, x80, xA9, xE2 vector
}

func newTables() (t lookup) {
	t = lookup{
		common:   repeat(0xFF),
		hexDigit: repeat([]byte(hex)...),
		pieces:   repeat([]byte(pieces)...),
		f:        repeat('f'),

		x01: repeat(0x01), x02: repeat(0x02), x0C: repeat(0x0C), x0F: repeat(0x0F), x1F: repeat(0x1F),
		x20: repeat(0x20), x21: repeat(0x21), x5C: repeat(0x5C), x60: repeat(0x60), x70: repeat(0x70),
		x80: repeat(0x80), xA9: repeat(0xA9), xE2: repeat(0xE2),
	}
	for _, c := range []byte(common) {
		for _, i := range []byte{c & 15, c&15 + 16} {
			t.common[i], t.commonLetter[i] = c, letters[c]
		}
	}
	for i := range 256 {
		t.narrow[i] = narrowShuffle(i)
		t.wide[i], t.wideLength[i] = wideShuffle(i)
	}
	for bit, f := range utf8Faults {
		for i := range len(vector{}) {
			t.firstHigh[i] |= f.firstHigh.has(i&15) << bit
			t.firstLow[i] |= f.firstLow.has(i&15) << bit
			t.secondHigh[i] |= f.secondHigh.has(i&15) << bit
		}
	}
	return t
}

func narrowShuffle(mask int) (shuffle [16]byte) {
	const backslash = 8
	out := shuffle[:0]
	for i := range byte(8) {
		if mask>>i&1 != 0 {
			out = append(out, backslash)
		}
		out = append(out, i)
	}
	return shuffle
}

// wideShuffle sets a top bit if the output does not fit, which takes three long
// escapes in four bytes. Room for them would slow all text, because a store of
// twice the size is twice as likely to straddle a boundary in the cache.
func wideShuffle(forms int) (shuffle [16]byte, length uint16) {
	const backslash, u, zero, one = 4, 5, 6, 7
	prefixes := [...][]byte{
		asItself:  {},
		asLetter:  {backslash},
		asLowHex:  {backslash, u, zero, zero, zero},
		asHighHex: {backslash, u, zero, zero, one},
	}
	out := shuffle[:0]
	for i := range byte(4) {
		out = append(append(out, prefixes[forms>>i&1|forms>>(4+i)&1<<1]...), i)
	}
	if len(out) > len(shuffle) {
		return [16]byte{0x80}, uint16(len(shuffle))
	}
	return shuffle, uint16(len(out))
}

// nibbles is a set of the numbers 0 to 15.
type nibbles uint16

func span(first, last int) nibbles { return nibbles(1<<(last+1) - 1<<first) }
func (s nibbles) has(n int) byte   { return byte(s >> n & 1) }

// utf8Faults lists the ways in which two adjacent bytes break UTF-8, one to a
// bit. The method is that of Keiser and Lemire, "Validating UTF-8 in less than
// one instruction per byte".
var utf8Faults = [8]struct{ firstHigh, firstLow, secondHigh nibbles }{
	{span(0xC, 0xF), span(0x0, 0xF), ^span(0x8, 0xB)}, // a lead with no continuation
	{span(0x0, 0x7), span(0x0, 0xF), span(0x8, 0xB)},  // a continuation after ASCII
	{span(0xC, 0xC), span(0x0, 0x1), span(0x8, 0xB)},  // overlong, in two bytes
	{span(0xE, 0xE), span(0x0, 0x0), span(0x8, 0x9)},  // overlong, in three
	{span(0xE, 0xE), span(0xD, 0xD), span(0xA, 0xB)},  // a surrogate
	{span(0xF, 0xF), span(0x4, 0xF), span(0x9, 0xB)},  // past U+10FFFF
	{span(0xF, 0xF), ^span(0x1, 0x4), span(0x8, 0x8)}, // overlong in four, or past U+10FFFF

	// Two continuations. This is right in a third or fourth byte, and
	// required there, so the assembly flips the top bit at those places.
	{span(0x8, 0xB), span(0x0, 0xF), span(0x8, 0xB)},
}
