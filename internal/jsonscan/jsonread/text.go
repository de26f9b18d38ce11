package jsonread

import (
	"bytes"
	"strconv"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Text reads a string. As in encoding/json, each byte of invalid UTF-8 and each
// lone surrogate becomes U+FFFD.
func (r *Reader) Text() string {
	if text, ok := r.plainText(); ok {
		return string(text)
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = r.appendText((*buffer)[:0])
	return string(*buffer)
}

// buffers spare a long string the cost of growing one.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// name is Text for a string that is looked at more often than kept.
func (r *Reader) name() []byte {
	if text, ok := r.plainText(); ok {
		return text
	}
	return r.appendText(nil)
}

// plainText reads a string only if it is spelled as it reads.
func (r *Reader) plainText() ([]byte, bool) {
	r.peek()
	rest := r.rest[1:]
	text := rest[:bytes.IndexByte(rest, '"')]
	if bytes.IndexByte(text, '\\') >= 0 || !utf8.Valid(text) {
		return nil, false
	}
	r.rest = rest[len(text)+1:]
	return text, true
}

// appendText reads into an empty buffer the string that plainText would not.
func (r *Reader) appendText(text []byte) []byte {
	rest := r.rest[1:]
	quote := bytes.IndexByte(rest, '"')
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
	text, r.rest = append(text, rest[:quote]...), rest[quote+1:]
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
