package main

import (
	"encoding/json"
	"errors"
	"math"
	"runtime"
	"strings"

	"github.com/coder/acp-go-sdk"
)

type object = map[string]any

// The SDK's _meta holds only raw JSON, so typed/opaque and typed/nan cannot arise.
var cases = map[string]func() (any, error){
	"result/plain":          returns(object{"ok": true}),
	"result/nil":            returns(nil),
	"result/text":           returns("\"quoted\" \x00 \u2028 😀 \xff"),
	"result/raw-bad-utf8":   returns(json.RawMessage("{\"text\":\"a\xffb\"}")),
	"result/opaque":         returns(object{"value": opaque}),
	"result/nan":            returns(object{"value": math.NaN()}),
	"result/cycle":          returns(cycle()),
	"result/bad-key":        returns(map[struct{ X int }]int{{1}: 1}),
	"result/late":           returns([]any{strings.Repeat("x", 1<<20), opaque}),
	"result/hook-fails":     returns(hook(func() ([]byte, error) { return nil, errors.New("no JSON form") })),
	"result/hook-panics":    returns(hook(func() ([]byte, error) { panic("no JSON form") })),
	"result/hook-invalid":   returns(emits(`{"ok":`)),
	"result/hook-multiline": returns(emits("{\n  \"ok\": true\n}")),
	"typed/converted": func() (any, error) {
		meta, err := acp.NewMeta(object{"tags": emits("[1,2]")})
		return acp.ReadTextFileResponse{Content: "x", Meta: meta}, err
	},
	"typed/extended": returns(struct {
		acp.ReadTextFileResponse
		Extra chan int
	}{acp.ReadTextFileResponse{Content: "x"}, opaque}),

	"error/data":             fails(acp.NewRequestError(-32002, "Resource not found", object{"uri": "x"})),
	"error/opaque-data":      fails(acp.NewRequestError(-32002, "Resource not found", opaque)),
	"error/nan-data":         fails(acp.NewRequestError(-32002, "Resource not found", object{"value": math.NaN()})),
	"error/validation":       fails(acp.NewInvalidParams(object{"error": new(acp.PromptRequest).Validate().Error()})),
	"error/invalid-raw-data": fails(&acp.RequestError{Code: -32002, Message: "Resource not found", Data: []byte(`{"uri":`)}),
	"error/plain":            fails(errors.New("boom")),
	"error/json-text":        fails(errors.New(`{"reason":"quota"}`)),
	"error/unprintable":      fails(unprintable{}),
	"error/typed-nil":        fails((*acp.RequestError)(nil)),

	"handler/panic":             func() (any, error) { panic("boom") },
	"handler/panic-unprintable": func() (any, error) { panic(unprintable{}) },
	"handler/panic-cycle":       func() (any, error) { panic(cycle()) },
	"handler/goexit":            func() (any, error) { runtime.Goexit(); return nil, nil },

	"alias/kept":        returns(keptResult),
	"alias/kept-nested": returns(object{"kept": keptResult}),
	"alias/odd-meta":    returns(object{"ok": true, "_meta": 7}),
}

var keptResult = object{"ok": true, "_meta": object{"mine": 1}}

func returns(v any) func() (any, error)   { return func() (any, error) { return v, nil } }
func fails(err error) func() (any, error) { return func() (any, error) { return nil, err } }

var opaque = make(chan int)

func cycle() object {
	m := object{}
	m["self"] = m
	return m
}

type hook func() ([]byte, error)

func (h hook) MarshalJSON() ([]byte, error) { return h() }

func emits(text string) hook { return func() ([]byte, error) { return []byte(text), nil } }

type unprintable struct{}

func (unprintable) Error() string { panic("no text") }
