// Package payloads generates the results that are timed, turns a payload into
// the value that a handler would hold, and judges the replies.
package payloads

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsonread"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Payload is a result, generated or recorded, and the way to hold it.
type Payload struct {
	Method string // whose result it is; it is untyped if ACP has no such method
	Form   contract.Form
	JSON   json.RawMessage
}

// A Shape is a kind of payload that can be made in any size.
type Shape struct {
	Name   matrix.Shape `json:"shape"`
	Method string       `json:"method"` // empty if untyped
	Words  string       `json:"description"`
	Kind   matrix.Kind  `json:"kind,omitempty"` // empty for a failure, or for a twist on another shape

	form  contract.Form
	write func(g *generator, size int) []byte
}

// Shapes are the generated shapes, in the order that reports use.
var Shapes = []Shape{
	{matrix.File, acp.MethodReadTextFile, "source text, about 9% escapes", matrix.Structs, contract.Plain, (*generator).file},
	{matrix.Terminal, acp.MethodTerminalOutput, "colour codes and non-ASCII text", matrix.Structs, contract.Plain, (*generator).terminal},
	{matrix.List, acp.MethodListSessions, "many structs, some with _meta", matrix.Structs, contract.Plain, (*generator).list},
	{matrix.Raw, "", "untyped maps and slices", matrix.Untyped, contract.Plain, (*generator).diagnostics},
	{matrix.Blob, "", "base64", matrix.Untyped, contract.Plain, (*generator).blob},
	{matrix.Preencoded, acp.MethodListSessions, "raw JSON, as a proxy returns", matrix.RawJSON, contract.Preencoded, (*generator).list},
	{matrix.Error, "", "an error with large data", "", contract.ErrorData, (*generator).trace},
	{matrix.FailEarly, "", "unencodable at the first byte", "", contract.FailEarly, (*generator).diagnostics},
	{matrix.FailLate, "", "unencodable at the last byte", "", contract.FailLate, (*generator).diagnostics},
	{matrix.Stamped, acp.MethodListSessions, "a list with the _meta stamp on", "", contract.Stamped, (*generator).list},
	{matrix.Sealed, acp.MethodListSessions, "a list that typed seals once", "", contract.Sealed, (*generator).list},
}

// Names returns the names of shapes.
func Names(shapes []Shape) []matrix.Shape {
	return lists.Map(shapes, func(s Shape) matrix.Shape { return s.Name })
}

// Generate returns a payload whose JSON is exactly size bytes long, and the same
// on every machine for the same arguments.
func Generate(shape matrix.Shape, size matrix.Size, seed uint64) (Payload, error) {
	i := slices.Index(Names(Shapes), shape)
	if i < 0 {
		return Payload{}, fmt.Errorf("unknown shape %q; choose from %s", shape, Names(Shapes))
	}
	s := Shapes[i]
	if size < matrix.MinSize || size > matrix.MaxSize {
		return Payload{}, fmt.Errorf("size %s is out of range; choose from %s to %s", size, matrix.MinSize, matrix.MaxSize)
	}
	return Payload{Method: s.Method, Form: s.form, JSON: s.write(newGenerator(seed), int(size))}, nil
}

// Unencodable reports whether the right reply to p is a refusal.
func (p Payload) Unencodable() bool {
	return p.Form == contract.FailEarly || p.Form == contract.FailLate
}

// Value returns what a handler holds for p: a pointer to the method's result
// type, or else maps and slices. It shares no memory with p.
//
// The value is raw JSON for [contract.Preencoded], and the error's data for
// [contract.ErrorData]. For the failing forms it is one element of a slice and
// a channel is the other, because no codec can reorder a slice.
func (p Payload) Value() (any, error) {
	switch p.Form {
	case contract.Plain, contract.Stamped, contract.Sealed:
		return p.decode()
	case contract.Preencoded:
		if err := jsonscan.Check(p.JSON); err != nil {
			return nil, fmt.Errorf("the value is not JSON: %w", err)
		}
		return json.RawMessage(bytes.Clone(p.JSON)), nil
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
	result := acp.NewResult(p.Method)
	if result == nil || string(bytes.TrimSpace(p.JSON)) == "null" { // peers do send null for an empty result
		return p.untyped()
	}
	if err := acp.UnmarshalIntact(p.JSON, result); err != nil {
		return nil, fmt.Errorf("the value is not a result of %s: %w", p.Method, err)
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
