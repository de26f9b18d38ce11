//go:build !amd64 || purego

package escape

import "unicode/utf8"

// ValidUTF8 is [utf8.Valid].
func ValidUTF8(b []byte) bool { return utf8.Valid(b) }

func copyIfPlain(out []byte, s string) bool  { return copyWordsIfPlain(out, s) }
func appendText(dst []byte, s string) []byte { return appendWords(dst, s) }
