// Package jsonscan validates JSON and finds the members of an object in one
// pass, without decoding or allocating. Like encoding/json, it does not check
// that strings are valid UTF-8. It holds the one reader of a JSON-RPC envelope.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxDepth is how deeply arrays and objects may nest, as in encoding/json.
const MaxDepth = 10000

var (
	// ErrTooDeep reports nesting past MaxDepth.
	ErrTooDeep = fmt.Errorf("nesting is deeper than the limit of %d levels", MaxDepth)
	// ErrNotObject reports valid JSON that is not an object.
	ErrNotObject = errors.New("not a JSON object")
)

// Check returns nil if data is one JSON value.
func Check(data []byte) error {
	return scan(data, nil)
}

// Members checks that data is one JSON object, and calls visit with each
// member's name, unquoted, and value. It may do so before it finds an error.
func Members(data []byte, visit func(name, value []byte)) error {
	if err := scan(data, visit); err != nil {
		return err
	}
	if data[skipSpace(data, 0)] != '{' {
		return ErrNotObject
	}
	return nil
}

// TooDeepInside reports whether data, which is valid JSON, would nest past
// MaxDepth inside that many arrays or objects.
func TooDeepInside(data []byte, levels int) bool {
	if levels == 0 || levels+len(data)/len("[]") <= MaxDepth {
		return false
	}
	return skipValue(data, skipSpace(data, 0), levels, nil) == tooDeep
}

// Unquote returns the text of a valid JSON string. It may alias quoted.
func Unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // valid by contract
	return []byte(text)
}

// The functions below take the offset at which something starts, and return
// the offset after it or, if it is not valid, a negative number: tooDeep, or
// the complement of the offset at fault.
const tooDeep = -1 << 31

func scan(data []byte, visit func(name, value []byte)) error {
	i := skipValue(data, skipSpace(data, 0), 0, visit)
	if i >= 0 {
		if i = skipSpace(data, i); i == len(data) {
			return nil
		}
		i = ^i
	}
	switch {
	case i == tooDeep:
		return ErrTooDeep
	case ^i >= len(data):
		return errors.New("unexpected end of JSON")
	}
	return fmt.Errorf("invalid JSON at byte %d", ^i+1)
}

// at returns data[i], or a byte that is valid nowhere if i is past the end.
func at(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func skipSpace(data []byte, i int) int {
	for ; i < len(data); i++ {
		if c := data[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			break
		}
	}
	return i
}

func skipValue(data []byte, i, depth int, visit func(name, value []byte)) int {
	switch at(data, i) {
	case '"':
		return skipString(data, i)
	case '{':
		return skipObject(data, i, depth+1, visit)
	case '[':
		return skipArray(data, i, depth+1)
	case 't':
		return skipWord(data, i, "true")
	case 'f':
		return skipWord(data, i, "false")
	case 'n':
		return skipWord(data, i, "null")
	}
	return skipNumber(data, i)
}

func skipObject(data []byte, i, depth int, visit func(name, value []byte)) int {
	if depth > MaxDepth {
		return tooDeep
	}
	if i = skipSpace(data, i+1); at(data, i) == '}' {
		return i + 1
	}
	for at(data, i) == '"' {
		name := i
		nameEnd := skipString(data, i)
		if nameEnd < 0 {
			return nameEnd
		}
		if i = skipSpace(data, nameEnd); at(data, i) != ':' {
			break
		}
		value := skipSpace(data, i+1)
		if i = skipValue(data, value, depth, nil); i < 0 {
			return i
		}
		if visit != nil {
			visit(Unquote(data[name:nameEnd]), data[value:i:i])
		}
		if i = skipSpace(data, i); at(data, i) == '}' {
			return i + 1
		}
		if at(data, i) != ',' {
			break
		}
		i = skipSpace(data, i+1)
	}
	return ^i
}

func skipArray(data []byte, i, depth int) int {
	if depth > MaxDepth {
		return tooDeep
	}
	if i = skipSpace(data, i+1); at(data, i) == ']' {
		return i + 1
	}
	for {
		if i = skipValue(data, i, depth, nil); i < 0 {
			return i
		}
		switch i = skipSpace(data, i); at(data, i) {
		case ']':
			return i + 1
		case ',':
			i = skipSpace(data, i+1)
		default:
			return ^i
		}
	}
}

func skipWord(data []byte, i int, word string) int {
	for j := range len(word) {
		if at(data, i+j) != word[j] {
			return ^(i + j)
		}
	}
	return i + len(word)
}

func skipNumber(data []byte, i int) int {
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i++
	} else {
		i = skipDigits(data, i)
	}
	if at(data, i) == '.' {
		i = skipDigits(data, i+1)
	}
	if at(data, i)|0x20 == 'e' {
		if i++; at(data, i) == '+' || at(data, i) == '-' {
			i++
		}
		i = skipDigits(data, i)
	}
	return i
}

func skipDigits(data []byte, i int) int {
	start := i
	for at(data, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return ^i
	}
	return i
}
