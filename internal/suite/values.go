package suite

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/peer"
)

// What the cases' handlers do, and the awkward values that they do it with.

func returns(v any) func() (any, error) { return func() (any, error) { return v, nil } }

func failsWith(err error) func() (any, error) { return func() (any, error) { return nil, err } }

func panicsWith(v any) func() (any, error) { return func() (any, error) { panic(v) } }

func returnsHook(h hook) func() (any, error) { return returns(hooked{h}) }

type object = map[string]any

// opaque has no JSON form.
var opaque = make(chan int)

const (
	codeNotFound = -32002
	indented     = "{\n  \"ok\": true\r\n}\n"
)

func notFound(data any) *peer.Error {
	return &peer.Error{Code: codeNotFound, Message: "Resource not found", Data: data}
}

func fileWith(meta object) *acp.ReadTextFileResponse {
	return &acp.ReadTextFileResponse{Content: "x", Meta: meta}
}

type extended struct {
	acp.ReadTextFileResponse
	Extra chan int `json:"extra"`
}

func cycle() object {
	m := object{}
	m["self"] = m
	return m
}

type node struct {
	Next *node `json:"next"`
}

func ring() *node {
	n := new(node)
	n.Next = n
	return n
}

// A hook is a value's own encoder.
type hook func() ([]byte, error)

func emits(text string) hook { return func() ([]byte, error) { return []byte(text), nil } }

type hooked struct{ hook hook }

func (h hooked) MarshalJSON() ([]byte, error) { return h.hook() }

// A set has no JSON form but the one that it declares, since its keys are structs.
type set map[struct{ n int }]bool

func (s set) MarshalJSON() ([]byte, error) {
	var members []int
	for member := range s {
		members = append(members, member.n)
	}
	slices.Sort(members)
	return json.Marshal(members)
}

type unprintable struct{}

func (u unprintable) Error() string { panic(u) }

// appendProse appends at least n bytes of text that needs no escaping. No two
// parts are alike, so that one out of place shows, and some characters take
// several bytes, so that a reader who decodes piece by piece splits one. Those
// stand together, since text that mixes them evenly is slow to check.
func appendProse(b []byte, n int) []byte {
	filler := strings.Repeat("a reply, right or not, goes to whoever asked. ", 20) + strings.Repeat("ï→", 25)
	b = slices.Grow(b, n+2*len(filler))
	for end := len(b) + n; len(b) < end; {
		b = fmt.Appendf(b, "%d: %s", len(b), filler)
	}
	return b
}
