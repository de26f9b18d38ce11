// Package payloads generates the results that are timed, turns a payload into
// the value that a handler would hold, and judges the replies.
package payloads

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsonread"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Payload is a result, generated or recorded, and the way to hold it.
type Payload struct {
	Method string // whose result or params it is; it is untyped if ACP has no such method
	Form   contract.Form
	JSON   json.RawMessage
	// Seed is what a subject makes the value from, if the shape is a user's own.
	Seed uint64
}

// A Shape is a kind of payload that can be made in any size.
type Shape struct {
	Name   matrix.Shape `json:"shape"`
	Method string       `json:"method"` // empty if untyped
	Words  string       `json:"description"`
	Kind   matrix.Kind  `json:"kind,omitempty"` // empty for a failure, or for a twist on another shape

	// New makes a value of a user's own shape. It is nil for the others.
	New func(size int, seed uint64) any `json:"-"`

	form  contract.Form
	write func(g *generator, size int) []byte
}

// Shapes are the generated shapes, in the order that reports use. Those that are
// ACP results are valid against its schema. No ACP result carries a blob, so that
// is untyped. A size leaves out the stamp, and is that of the data of an error, or
// of the part of a failing shape that can be encoded.
var Shapes = []Shape{
	{matrix.File, acp.MethodReadTextFile, "source text, about 9% escapes", matrix.Structs, nil, contract.Plain, (*generator).file},
	{matrix.Terminal, acp.MethodTerminalOutput, "colour codes and non-ASCII text", matrix.Structs, nil, contract.Plain, (*generator).terminal},
	{matrix.List, acp.MethodListSessions, "many structs, some with _meta", matrix.Structs, nil, contract.Plain, (*generator).list},
	{matrix.Raw, "", "untyped maps and slices", matrix.Untyped, nil, contract.Plain, (*generator).diagnostics},
	{matrix.Hooked, acp.MethodListSessions, "a list in types that encode themselves", matrix.Hooks, nil, contract.Hooked, (*generator).list},
	{matrix.Floats, "", "numbers with fractions, as in embeddings", matrix.Untyped, nil, contract.Plain, (*generator).embeddings},
	{matrix.Blob, "", "base64", matrix.Untyped, nil, contract.Plain, (*generator).blob},
	{matrix.Preencoded, acp.MethodListSessions, "raw JSON, as a proxy returns", matrix.RawJSON, nil, contract.Preencoded, (*generator).list},
	{matrix.Error, "", "an error with large data", "", nil, contract.ErrorData, (*generator).trace},
	{matrix.FailEarly, "", "unencodable at the first byte", "", nil, contract.FailEarly, (*generator).diagnostics},
	{matrix.FailLate, "", "unencodable at the last byte", "", nil, contract.FailLate, (*generator).diagnostics},
	{matrix.Stamped, acp.MethodListSessions, "a list with the _meta stamp on", "", nil, contract.Stamped, (*generator).list},
	{matrix.Sealed, acp.MethodListSessions, "a list that typed seals once", "", nil, contract.Sealed, (*generator).list},
}

// Names returns the names of shapes.
func Names(shapes []Shape) (names []matrix.Shape) {
	for _, s := range shapes {
		names = append(names, s.Name)
	}
	return names
}

// Generate returns a payload of a built-in shape.
func Generate(shape matrix.Shape, size matrix.Size, seed uint64) (Payload, error) {
	s, err := Find(Shapes, shape)
	if err != nil {
		return Payload{}, err
	}
	return s.Generate(size, seed)
}

// Find returns the shape of a name.
func Find(shapes []Shape, name matrix.Shape) (Shape, error) {
	i := slices.Index(Names(shapes), name)
	if i < 0 {
		return Shape{}, fmt.Errorf("unknown shape %q; choose from %s", name, Names(shapes))
	}
	return shapes[i], nil
}

// Generate returns one payload. That of a built-in shape is exactly size bytes
// long, and the same on every machine for the same arguments.
func (s Shape) Generate(size matrix.Size, seed uint64) (p Payload, err error) {
	if size < matrix.MinSize || size > matrix.MaxSize {
		return p, fmt.Errorf("size %s is out of range; choose from %s to %s", size, matrix.MinSize, matrix.MaxSize)
	}
	if s.New != nil {
		_, p, err = s.Make(size, seed)
		return p, err
	}
	return Payload{Method: s.Method, Form: s.form, JSON: s.write(newGenerator(seed), int(size))}, nil
}

// Make returns a value of a user's own shape, and what encoding/json makes of it.
func (s Shape) Make(size matrix.Size, seed uint64) (value any, p Payload, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("New panicked: %v", cause) //nolint:staticcheck // it is a function's name
		}
		if err != nil {
			err = fmt.Errorf("shape %s at size %s with seed %d: %w", s.Name, size, seed, err)
		}
	}()
	value, p.Seed = s.New(int(size), seed), seed
	if p.JSON, err = codec.Std().Append(nil, value); err != nil {
		return nil, p, fmt.Errorf("encoding/json cannot encode its %T: %w", value, err)
	}
	if len(p.JSON) > int(matrix.MaxSize+matrix.MaxSize/4) {
		return nil, p, fmt.Errorf("its JSON takes %d bytes, and the limit is about %s", len(p.JSON), matrix.MaxSize)
	}
	return value, p, nil
}

// Unencodable reports whether the right reply to p is a refusal.
func (p Payload) Unencodable() bool {
	return p.Form == contract.FailEarly || p.Form == contract.FailLate
}

// IsResult reports whether the right reply to p has p for its result, and nothing more.
func (p Payload) IsResult() bool {
	return slices.Contains([]contract.Form{contract.Plain, contract.Preencoded, contract.Sealed, contract.Hooked}, p.Form)
}

// Value returns what a handler holds for p: a pointer to the method's result or
// params type, or else maps and slices. It shares no memory with p.
//
// The value is raw JSON for [contract.Preencoded], and the error's data for
// [contract.ErrorData]. For the failing forms it is one element of a slice and
// a channel is the other, because no codec can reorder a slice.
func (p Payload) Value() (any, error) {
	switch p.Form {
	case contract.Plain, contract.Stamped, contract.Sealed, contract.Notification, contract.Request:
		return p.decode()
	case contract.Preencoded:
		if err := jsonscan.Check(p.JSON); err != nil {
			return nil, fmt.Errorf("the value is not JSON: %w", err)
		}
		return json.RawMessage(bytes.Clone(p.JSON)), nil
	case contract.Hooked:
		list := new(hookedList)
		if err := json.Unmarshal(p.JSON, list); err != nil {
			return nil, fmt.Errorf("the value is not a list of sessions: %w", err)
		}
		return list, nil
	case contract.ErrorData:
		return p.untyped()
	case contract.FailEarly:
		v, err := p.decode()
		return []any{make(chan int), v}, err
	case contract.FailLate:
		v, err := p.decode()
		return []any{v, make(chan int)}, err
	}
	return nil, fmt.Errorf("unknown form %q", p.Form)
}

func (p Payload) decode() (any, error) {
	result, what := p.newTyped()
	if result == nil || string(bytes.TrimSpace(p.JSON)) == "null" { // peers do send null for an empty result
		return p.untyped()
	}
	if err := acp.UnmarshalIntact(p.JSON, result); err != nil {
		return nil, fmt.Errorf("the value is not %s of %s: %w", what, p.Method, err)
	}
	return result, nil
}

func (p Payload) untyped() (any, error) {
	r, err := jsonread.New(p.JSON)
	if err != nil {
		return nil, fmt.Errorf("the value is not JSON: %w", err)
	}
	return r.Any(), nil
}
