package jsonread

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Text reads a string. As in encoding/json, each byte of invalid UTF-8 and each
// lone surrogate becomes U+FFFD.
func (r *Reader) Text() string { return string(r.text()) }

// text returns bytes that are good until the next string is read.
func (r *Reader) text() []byte {
	r.peek()
	rest := r.rest[1:]
	quote := bytes.IndexByte(rest, '"')
	text := rest[:quote]
	if bytes.IndexByte(text, '\\') >= 0 {
		text = r.scratch[:0]
		for {
			n := bytes.IndexByte(rest[:quote], '\\')
			if n < 0 {
				break
			}
			c, width := unescape(rest[n:])
			text = utf8.AppendRune(append(text, rest[:n]...), c)
			rest = rest[n+width:]
			if quote -= n + width; quote < 0 { // that quote was escaped
				quote = bytes.IndexByte(rest, '"')
			}
		}
		text = append(text, rest[:quote]...)
		r.scratch = text
	}
	r.rest = rest[quote+1:]
	if !utf8.Valid(text) {
		return []byte(string(bytes.Runes(text)))
	}
	return text
}

var shortEscapes = [256]rune{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape decodes the escape at the start of s.
func unescape(s []byte) (c rune, width int) {
	if s[1] != 'u' {
		return shortEscapes[s[1]], 2
	}
	if c = hex(s[2:6]); utf16.IsSurrogate(c) && s[6] == '\\' && s[7] == 'u' {
		if pair := utf16.DecodeRune(c, hex(s[8:12])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return c, 6
}

func hex(digits []byte) rune {
	n, _ := strconv.ParseUint(string(digits), 16, 16) // validated
	return rune(n)
}
