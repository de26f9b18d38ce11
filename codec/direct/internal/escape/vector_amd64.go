//go:build !purego

package escape

import (
	"slices"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/cpu"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// blockSlack is the most that expand writes for one block of 32 bytes.
const blockSlack = 8 * 16

// copyPlain copies plain ASCII from src to dst, both of n >= 16 bytes, and
// returns how much: n, or less if it met anything else.
//
//go:noescape
func copyPlain(dst, src *byte, n int) int

// expand escapes n bytes from src into dst, passing those beyond ASCII through
// unchecked, and reports whether there were none. The output is of no use unless
// complete, which it may not be after a run of control characters. It returns
// written < 0 if it starts a block with less than blockSlack left of room.
//
//go:noescape
func expand(dst *byte, room int, src *byte, n int) (written int, ascii, complete bool)

// verbatimUTF8 reports whether n bytes at src are valid UTF-8 with no U+2028 or U+2029.
//
//go:noescape
func verbatimUTF8(src *byte, n int) bool

// ValidUTF8 is [utf8.Valid], and quick on text that is not ASCII.
func ValidUTF8(b []byte) bool {
	if !useAVX2 {
		return utf8.Valid(b)
	}
	for s := unsafe.String(unsafe.SliceData(b), len(b)); s != ""; {
		chunk := firstChunk(s)
		if !validChunk(chunk) {
			return false
		}
		s = s[len(chunk):]
	}
	return true
}

// validChunk is a call of its own so that the goroutine can be preempted there.
//
//go:noinline
func validChunk(s string) bool {
	return verbatimUTF8(unsafe.StringData(s), len(s)) || utf8.ValidString(s)
}

func copyIfPlain(out []byte, s string) bool {
	if !useAVX2 {
		return copyWordsIfPlain(out, s)
	}
	return copyPlain(unsafe.SliceData(out), unsafe.StringData(s), len(s)) == len(s)
}

// appendText appends s escaped, without quotes.
func appendText(dst []byte, s string) []byte {
	if !useAVX2 {
		return appendWords(dst, s)
	}
	for s != "" {
		chunk := firstChunk(s)
		out, ok := appendChunk(dst, chunk)
		if !ok {
			dst = slices.Grow(dst, cap(dst)-len(dst)+len(s)/2+blockSlack)
			continue
		}
		dst, s = out, s[len(chunk):]
	}
	return dst
}

// firstChunk returns up to chunkSize bytes of s, and never splits a valid character.
func firstChunk(s string) string {
	if len(s) <= chunkSize {
		return s
	}
	for n := chunkSize; n > chunkSize-utf8.UTFMax; n-- {
		if utf8.RuneStart(s[n]) {
			return s[:n]
		}
	}
	return s[:chunkSize]
}

// appendChunk reports false if dst has too little room.
func appendChunk(dst []byte, s string) ([]byte, bool) {
	if cap(dst)-len(dst) < len(s) {
		return nil, false
	}
	// AppendQuoted has already found that a short string is not plain.
	if len(s) > chunkSize/16 {
		n := copyPlain(spare(dst), unsafe.StringData(s), len(s))
		if dst, s = dst[:len(dst)+n], s[n:]; s == "" {
			return dst, true
		}
	}
	n, ascii, complete := expand(spare(dst), cap(dst)-len(dst), unsafe.StringData(s), len(s))
	switch {
	case n < 0:
		return nil, false
	case complete && (ascii || verbatimUTF8(unsafe.StringData(s), len(s))):
		return dst[:len(dst)+n], true
	}
	return appendWords(dst, s), true
}

func spare(b []byte) *byte { return unsafe.SliceData(b[len(b):cap(b)]) }
