// Package jsonread steps through JSON that it has first validated, so that no
// step can fail. Unlike encoding/json, it keeps integers exact.
package jsonread

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A Kind is one of JSON's types.
type Kind string

// The kinds, as they read in a sentence.
const (
	Null   Kind = "null"
	Bool   Kind = "a boolean"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "an array"
	Object Kind = "an object"
)

// A Reader stands before a value. All its methods but Kind consume that value,
// which must be of the kind that they read. A copy can be used to look ahead.
type Reader struct{ rest []byte }

// New returns a reader of data, which must be one JSON value. Nothing that it
// decodes refers to data.
func New(data []byte) (*Reader, error) {
	if err := jsonscan.Check(data); err != nil {
		return nil, err
	}
	return &Reader{rest: data}, nil
}

// peek passes over space and separators, which valid JSON does not need.
func (r *Reader) peek() byte {
	for {
		if c := r.rest[0]; c > ' ' && c != ',' && c != ':' {
			return c
		}
		r.rest = r.rest[1:]
	}
}

// Kind returns the kind of the next value.
func (r *Reader) Kind() Kind {
	switch r.peek() {
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Raw reads any value, as it is spelled.
func (r *Reader) Raw() []byte {
	r.peek()
	n, _ := jsonscan.Span(r.rest)
	raw := r.rest[:n]
	r.rest = r.rest[n:]
	return raw
}

// Skip reads any value, and drops it.
func (r *Reader) Skip() { r.Raw() }

// Enter steps into an array, and reports whether a first element is next.
func (r *Reader) Enter() bool {
	r.skipBracket()
	return r.peek() != ']'
}

// Members reads an object. The loop's body must consume each member's value.
func (r *Reader) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for r.skipBracket(); r.peek() != '}'; {
			if !yield(r.name()) {
				return
			}
		}
		r.skipBracket()
	}
}

// Elements reads an array. The loop's body must consume each element.
func (r *Reader) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		r.skipBracket()
		for i := 0; r.peek() != ']'; i++ {
			if !yield(i) {
				return
			}
		}
		r.skipBracket()
	}
}

func (r *Reader) skipBracket() {
	r.peek()
	r.rest = r.rest[1:]
}

// Any reads any value into maps and slices, with integers as int64 and other
// numbers as float64. A number out of their range is a [json.Number].
func (r *Reader) Any() any { return r.untyped(parseNumber) }

// Floats is like Any, but integers are float64 too, as in encoding/json.
func (r *Reader) Floats() any { return r.untyped(parseFloat) }

// Verbatim is like Any, but every number is a [json.Number].
func (r *Reader) Verbatim() any {
	return r.untyped(func(literal []byte) any { return json.Number(literal) })
}

func (r *Reader) untyped(number func([]byte) any) any {
	switch r.peek() {
	case '{':
		object := map[string]any{}
		for name := range r.Members() {
			object[string(name)] = r.untyped(number)
		}
		return object
	case '[':
		array := []any{}
		for range r.Elements() {
			array = append(array, r.untyped(number))
		}
		return array
	case '"':
		return r.Text()
	case 't', 'f':
		return r.Raw()[0] == 't'
	case 'n':
		r.Skip()
		return nil
	}
	return number(r.Raw())
}

func parseNumber(literal []byte) any {
	if bytes.ContainsAny(literal, ".eE") {
		return parseFloat(literal)
	}
	if n, err := strconv.ParseInt(string(literal), 10, 64); err == nil {
		return n
	}
	return json.Number(literal)
}

func parseFloat(literal []byte) any {
	if f, err := strconv.ParseFloat(string(literal), 64); err == nil {
		return f
	}
	return json.Number(literal)
}
