package jsonscan

import "iter"

// Lookup returns the value of an object's first member of the name given, or
// nil. It reads no further than that, so what follows may not be valid.
func Lookup(object []byte, name string) []byte {
	for member, rest := range leading(object) {
		if string(member) == name {
			return firstValue(rest)
		}
	}
	return nil
}

// Span returns the length of the value that data starts with. If that is not valid it
// returns the offset of the fault, or -1 for nesting past MaxDepth.
func Span(data []byte) (n int, valid bool) {
	if n = skipValue(data, 0, 0, nil); n == tooDeep {
		return -1, false
	}
	return max(n, ^n), n >= 0
}

// firstValue returns the value that data starts with, or nil if that is not valid.
func firstValue(data []byte) []byte {
	end := skipValue(data, 0, 1, nil)
	if end < 0 {
		return nil
	}
	return data[:end:end]
}

// leading yields the name of each member of an object, with all that follows its
// colon. A value is not read until the loop goes past it, and a fault ends the loop.
func leading(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, rest []byte) bool) {
		i := skipSpace(data, 0)
		for separator := byte('{'); at(data, i) == separator; separator = ',' {
			start := skipSpace(data, i+1)
			if at(data, start) != '"' {
				return
			}
			end := skipString(data, start)
			if end < 0 {
				return
			}
			if i = skipSpace(data, end); at(data, i) != ':' {
				return
			}
			i = skipSpace(data, i+1)
			if !yield(Unquote(data[start:end]), data[i:]) {
				return
			}
			if i = skipValue(data, i, 1, nil); i < 0 {
				return
			}
			i = skipSpace(data, i)
		}
	}
}
