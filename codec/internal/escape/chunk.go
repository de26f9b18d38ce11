package escape

import (
	"slices"
	"unicode/utf8"
	"unsafe"
)

// A long string is taken a chunk at a time, in three steps. Each step exists in
// AVX2 and in portable Go.
//
// copyPlain(out, s) copies plain ASCII from s, of 16 bytes or more, and returns
// how much: all of it, or less if it met anything else.
//
// expand(out, s) escapes s, passing bytes beyond ASCII through unchecked, and
// reports whether there were none. The output is of no use unless complete, which
// it may not be after a run of control characters. It may return written < 0 if
// it comes within blockSlack of the end of out.
//
// verbatimUTF8(s) reports whether s is valid UTF-8 with no U+2028 or U+2029.
const (
	// chunkSize is the most that one step works on. The scheduler cannot preempt
	// assembly, and a second pass finds a chunk still in the cache.
	chunkSize = 4 << 10

	// blockSlack is the most that expand writes between two checks of its room.
	blockSlack = 8 * 16
)

// appendText appends s escaped, without quotes.
func appendText(dst []byte, s string) []byte {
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
		n := copyPlain(spare(dst), s)
		if dst, s = dst[:len(dst)+n], s[n:]; s == "" {
			return dst, true
		}
	}
	n, ascii, complete := expand(spare(dst), s)
	switch {
	case n < 0:
		return nil, false
	case complete && (ascii || verbatimUTF8(s)):
		return dst[:len(dst)+n], true
	}
	return appendWords(dst, s), true
}

func spare(b []byte) []byte { return b[len(b):cap(b)] }

// ValidUTF8 is [utf8.Valid], and quick on text that is not ASCII.
func ValidUTF8(b []byte) bool {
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
func validChunk(s string) bool { return verbatimUTF8(s) || utf8.ValidString(s) }
