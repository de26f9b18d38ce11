package main

import (
	"encoding/json"
	"errors"
	"math"
	"runtime"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type (
	object  = map[string]any
	handler = func() (mcp.Result, error)
)

// alias/odd-meta cannot arise, since _meta is a map.
var cases = map[string]handler{
	"result/plain":  func() (mcp.Result, error) { return &okResult{OK: true}, nil }, //nolint:unparam // a handler has this signature
	"result/opaque": holds(object{"value": make(chan int)}),
	"result/nan":    holds(math.NaN()),
	"result/cycle": func() (mcp.Result, error) {
		cycle := object{}
		cycle["self"] = cycle
		return holds(cycle)()
	},
	"result/late":  holds([]any{strings.Repeat("x", 1<<20), make(chan int)}),
	"typed/opaque": returns(&fileResult{mcp.ResultBase{Meta: object{"value": make(chan int)}}, "x"}),

	"error/data":             notFound(object{"uri": "x"}),
	"error/opaque-data":      notFound(make(chan int)),
	"error/nan-data":         notFound(object{"value": math.NaN()}),
	"error/validation":       fails(&jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "invalid params"}), // the SDK's has no data
	"error/invalid-raw-data": fails(&jsonrpc.Error{Code: -32002, Message: "Resource not found", Data: []byte(`{"uri":`)}),
	"error/plain":            fails(errors.New("boom")),
	"error/json-text":        fails(errors.New(`{"reason":"quota"}`)),
	"error/unprintable":      fails(unprintable{}),
	"error/typed-nil":        fails((*jsonrpc.Error)(nil)),

	"handler/panic":  func() (mcp.Result, error) { panic("boom") },
	"handler/goexit": func() (mcp.Result, error) { runtime.Goexit(); return nil, nil },

	"alias/kept": returns(keptResult),
	"alias/kept-nested": returns(&struct {
		mcp.ResultBase
		Kept *okResult `json:"kept"`
	}{Kept: keptResult}),
}

type okResult struct {
	mcp.ResultBase
	OK bool `json:"ok"`
}

var keptResult = &okResult{mcp.ResultBase{Meta: object{"mine": 1}}, true}

func returns(r mcp.Result) handler { return func() (mcp.Result, error) { return r, nil } }
func fails(err error) handler      { return func() (mcp.Result, error) { return nil, err } }

// notFound fails with data. The SDK takes that only as raw JSON, so the handler
// has to encode it, and gets the failure.
func notFound(data any) handler {
	raw, err := json.Marshal(data)
	if err != nil {
		return fails(&jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()})
	}
	return fails(&jsonrpc.Error{Code: -32002, Message: "Resource not found", Data: raw})
}

// holds returns a custom result with one open field.
func holds(value any) handler {
	return returns(&struct {
		mcp.ResultBase
		Value any `json:"value"`
	}{Value: value})
}

type unprintable struct{}

func (unprintable) Error() string { panic("no text") }
