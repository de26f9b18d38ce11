// Package contract holds the messages that pass between the driver and a
// subject. docs/subjects.md is their specification. Fields are only ever added,
// because a newer driver must keep working with an older subject.
package contract

import (
	"encoding/json"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// Version is the contract's number in a hello.
const Version = 1

// The methods that every subject has.
const (
	MethodHello = "_bench/hello" // no params; Hello
	MethodCase  = "_bench/case"  // Case; whatever comes of it
	MethodLoad  = "_bench/load"  // Load; Loaded
	MethodGet   = "_bench/get"   // Get; the kept value
)

// The methods that a subject has if its hello lists them.
const (
	MethodListen = "_bench/listen" // no params; Listening
	MethodSample = "_bench/sample" // Get with a Path; Sampled
	MethodBegin  = "_bench/begin"  // Begin; Begun
	MethodBurst  = "_bench/burst"  // Burst; Timed
	MethodCount  = "_bench/count"  // no params; {}. On a wire path, the gets that follow are for counting allocations
	MethodEnd    = "_bench/end"    // no params; Usage
)

// Hello is how a subject introduces itself.
type Hello struct {
	Contract int      `json:"contract"`
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	Cases    []string `json:"cases"`

	Methods []string      `json:"methods,omitempty"` // those beyond the four, at least
	Paths   []matrix.Path `json:"paths,omitempty"`   // stdio alone if empty
	Forms   []Form        `json:"forms,omitempty"`
	// Instrumented names a build that must not be timed: "race" or "coverage".
	Instrumented string `json:"instrumented,omitempty"`
}

// Offers reports whether the subject can be reached or timed on a path.
func (h Hello) Offers(path matrix.Path) bool {
	return path == matrix.Stdio || slices.Contains(h.Paths, path)
}

// Case asks a handler to act out a case of the suite.
type Case struct {
	Name string `json:"name"`
}

// A Form is a way to hold a loaded value, other than as a plain result.
type Form string

// The forms.
const (
	Plain      Form = ""
	Preencoded Form = "preencoded" // as raw JSON
	ErrorData  Form = "error"      // untyped, as the data of an error with ErrorCode
	FailEarly  Form = "fail-early" // with an opaque value at the first byte
	FailLate   Form = "fail-late"  // with an opaque value at the last byte
	Stamped    Form = "stamped"    // answered with StampValue at _meta[StampKey]
	Sealed     Form = "sealed"     // sealed once, if the strategy can seal
)

// What the forms add to a reply.
const (
	ErrorCode  = -32002
	StampKey   = "io.modelcontextprotocol/serverInfo"
	StampValue = `{"name":"acp-bench","version":"1"}`
)

// Load gives a subject a value to keep, in place of any other under that key.
type Load struct {
	Key    string          `json:"key"`
	Method string          `json:"method,omitempty"`
	Form   Form            `json:"form,omitempty"`
	Value  json.RawMessage `json:"value"`
}

// Loaded answers Load.
type Loaded struct {
	SealNs int64 `json:"seal_ns,omitempty"` // what sealing took, if it was done
}

// Get asks for a kept value.
type Get struct {
	Key  string      `json:"key"`
	Path matrix.Path `json:"path,omitempty"` // for MethodSample: encode or memory
}

// Listening gives the http URL of a subject's endpoint for ws and http, on
// loopback. It serves the same kept values as stdio does.
type Listening struct {
	URL string `json:"url"`
}

// Sampled is the reply that one operation on an in-process path makes.
type Sampled struct {
	Reply json.RawMessage `json:"reply"`
}

// Begin starts the measurement of a kept value on a path.
type Begin struct {
	Key  string      `json:"key"`
	Path matrix.Path `json:"path"`
	// CPU is where to run an in-process path, or -1 for anywhere.
	CPU      int      `json:"cpu"`
	Handicap Handicap `json:"handicap,omitzero"`
	// WarmUp is how many gets to leave out of the measurement of a wire path.
	WarmUp int `json:"warm_up,omitempty"`
}

// A Handicap slows an in-process path by a known amount, so that calibration can
// see whether that is noticed. No run or gate sets one.
type Handicap struct {
	Work    float64 `json:"work,omitempty"`    // 0.03 is 3% more
	Garbage int     `json:"garbage,omitempty"` // bytes an operation
}

// Begun answers Begin. Its times are those of an in-process path's warm-up.
type Begun struct {
	Pinned  bool    `json:"pinned,omitempty"`
	FirstNs int64   `json:"first_ns,omitempty"` // the first operation
	OpNs    float64 `json:"op_ns,omitempty"`    // a warm one, to size bursts by
}

// Burst asks for N timed operations on an in-process path.
type Burst struct {
	N int `json:"n"`
}

// Timed answers Burst.
type Timed struct {
	Ns int64 `json:"ns"`
}

// Usage is what one operation of a measurement consumed.
type Usage struct {
	CPUNs  float64 `json:"cpu_ns"` // garbage collection included; 0 if unknown
	Bytes  float64 `json:"bytes"`
	Allocs float64 `json:"allocs"`
}
