// Package codec puts JSON libraries behind one append-style interface, so that
// a strategy can be timed under each of them.
package codec

// A Codec encodes and decodes JSON. It is safe for concurrent use.
type Codec interface {
	// Name is the codec's name on the command line and in results.
	Name() string

	// Append appends the JSON form of v to dst: one line of valid UTF-8, with
	// HTML left unescaped. If v has none, or one of its hooks fails or panics,
	// Append returns dst at its original length and an error. The error names
	// the type at fault, never formats the value, and is safe to print.
	Append(dst []byte, v any) ([]byte, error)

	// Unmarshal decodes data into v, which keeps no reference to data.
	Unmarshal(data []byte, v any) error
}

// A Predictable codec states a rule by which a check can pass a value without
// encoding it. A codec that states none is asked about every value.
type Predictable interface {
	Codec

	// SafeDepth promises that Append writes every plain value nested no deeper
	// than this, where each pointer, struct, map, slice and array is a level.
	//
	// Plain values are nil, booleans, strings, integers, finite floats, valid
	// json.Numbers, and containers of those: maps with string or integer keys,
	// and structs, whose fields are chosen as encoding/json chooses them.
	//
	// Nothing is promised or ruled out for other keys or deeper values. A check
	// puts those to Append, so it follows the codec's own rules for them.
	SafeDepth() int
}
