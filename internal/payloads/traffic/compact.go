package traffic

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// compact rewrites valid JSON in place, without spacing or needless escapes, so
// that a reply has one size whatever program saved it.
func compact(data []byte) []byte {
	out, quoted := data[:0], false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			if r, n := needlessEscape(data[i:]); n > 0 {
				out = utf8.AppendRune(out, r)
				i += n - 1
			} else {
				out = append(out, c, data[i+1])
				i++
			}
		case c == '"':
			quoted = !quoted
			fallthrough
		case quoted || c > ' ':
			out = append(out, c)
		}
	}
	return out
}

// needlessEscape returns the rune and length of the escape that starts text,
// if that rune can stand for itself.
func needlessEscape(text []byte) (rune, int) {
	if text[1] == '/' {
		return '/', 2
	}
	r := unicodeEscape(text)
	switch {
	case utf16.IsSurrogate(r):
		if r = utf16.DecodeRune(r, unicodeEscape(text[6:])); r != utf8.RuneError {
			return r, 12
		}
	case r >= ' ' && r != '"' && r != '\\':
		return r, 6
	}
	return 0, 0
}

// unicodeEscape returns the code of the \u escape that starts text, or 0.
func unicodeEscape(text []byte) rune {
	if text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	code, _ := strconv.ParseUint(string(text[2:6]), 16, 16) // valid by contract
	return rune(code)
}
