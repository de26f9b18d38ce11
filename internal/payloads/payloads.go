// Package payloads generates the results that are timed, turns a payload into
// the value that a handler would hold, and judges the replies.
package payloads

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsonread"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Payload is a result, generated or recorded, and the way to hold it.
type Payload struct {
	Method string // whose result it is; it is untyped if ACP has no such method
	Form   contract.Form
	JSON   json.RawMessage
}

var shapes = map[matrix.Shape]struct {
	method string
	form   contract.Form
	write  func(g *generator, size int) []byte
}{
	matrix.File:       {acp.MethodReadTextFile, contract.Plain, (*generator).file},
	matrix.Terminal:   {acp.MethodTerminalOutput, contract.Plain, (*generator).terminal},
	matrix.List:       {acp.MethodListSessions, contract.Plain, (*generator).list},
	matrix.Raw:        {"", contract.Plain, (*generator).diagnostics},
	matrix.Blob:       {"", contract.Plain, (*generator).blob},
	matrix.Preencoded: {acp.MethodListSessions, contract.Preencoded, (*generator).list},
	matrix.Error:      {"", contract.ErrorData, (*generator).trace},
	matrix.FailEarly:  {"", contract.FailEarly, (*generator).diagnostics},
	matrix.FailLate:   {"", contract.FailLate, (*generator).diagnostics},
	matrix.Stamped:    {acp.MethodListSessions, contract.Stamped, (*generator).list},
	matrix.Sealed:     {acp.MethodListSessions, contract.Sealed, (*generator).list},
}

// Generate returns a payload whose JSON is exactly size bytes long, and the same
// on every machine for the same arguments.
func Generate(shape matrix.Shape, size matrix.Size, seed uint64) (Payload, error) {
	s, ok := shapes[shape]
	if !ok {
		return Payload{}, fmt.Errorf("unknown shape %q; choose from %s", shape, matrix.Shapes)
	}
	if size < matrix.MinSize || size > matrix.MaxSize {
		return Payload{}, fmt.Errorf("size %s is out of range; choose from %s to %s", size, matrix.MinSize, matrix.MaxSize)
	}
	return Payload{Method: s.method, Form: s.form, JSON: s.write(newGenerator(seed), int(size))}, nil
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
	if err := acp.Unmarshal(p.JSON, result); err != nil {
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
