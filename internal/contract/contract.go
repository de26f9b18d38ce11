// Package contract holds the messages that pass between the driver and a
// subject. docs/your-sdk.md specifies the four methods that every subject has. The
// rest are served by the package subject, and announced in its hello. A gate's base
// may be an earlier build, so a member that one has sent or read keeps its meaning.
package contract

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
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
	MethodSample = "_bench/sample" // Sample; a set of replies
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
	// ObjectResults says that every result must be an object, so the suite asks for no other.
	ObjectResults bool `json:"object_results,omitempty"`

	Methods []string      `json:"methods,omitempty"` // those beyond the four, at least
	Paths   []matrix.Path `json:"paths,omitempty"`   // stdio alone if empty
	Forms   []Form        `json:"forms,omitempty"`
	// Fresh announces sets of values, as in Load.More. The in-process paths need them.
	Fresh bool `json:"fresh,omitempty"`
	// Snapshots is the format in which the subject can read a Load.Snapshot, if any.
	Snapshots string `json:"snapshots,omitempty"`
	// Shapes are those that the subject makes itself, for Load.Make.
	Shapes []matrix.Shape `json:"shapes,omitempty"`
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
	Hooked     Form = "hooked"     // a list of sessions, in types that encode themselves

	// These hold no reply, but params to send on the path encode.
	Notification Form = "notification"
	Request      Form = "request"
)

// IsCall reports whether the form is sent as a notification or a request.
func (f Form) IsCall() bool { return f == Notification || f == Request }

// UntypedCall is the method of a call that was loaded without one.
const UntypedCall = "_bench/untyped"

// What the forms add to a reply.
const (
	ErrorCode  = -32002
	StampKey   = "io.modelcontextprotocol/serverInfo"
	StampValue = `{"name":"acp-bench","version":"1"}`
)

// Load gives a subject a value to keep, in place of any other under that key.
type Load struct {
	Key    string `json:"key"`
	Method string `json:"method,omitempty"`
	Form   Form   `json:"form,omitempty"`
	// Make has the subject make a set of values, and takes the place of what follows.
	// The result is then that set as encoding/json writes it, in base64.
	Make *Make `json:"make,omitempty"`
	// Snapshot names a file with a set of values, and takes the place of what follows.
	// It is for a measurement that is about to begin.
	Snapshot string `json:"snapshot,omitempty"`
	// More holds values, in order and by [KeyOf], that make a set with Value. A set
	// is replaced as a whole.
	More  json.RawMessage `json:"more,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// SnapshotsEnv is the environment variable that names the only folder in which a
// subject looks for a Load.Snapshot.
const SnapshotsEnv = "ACP_BENCH_SNAPSHOTS"

// Make asks for a value of one of the subject's own shapes for each seed.
type Make struct {
	Shape matrix.Shape `json:"shape"`
	Size  matrix.Size  `json:"size"`
	Seeds []uint64     `json:"seeds"`
}

// KeyOf returns the key of a value in the set under key. The first is under key itself.
func KeyOf(key string, index int) string {
	if index == 0 {
		return key
	}
	return key + "#" + strconv.Itoa(index)
}

// SplitKey is the inverse of [KeyOf].
func SplitKey(key string) (set string, index int) {
	set, number, _ := strings.Cut(key, "#")
	if index, err := strconv.Atoi(number); err == nil && index > 0 {
		return set, index
	}
	return key, 0
}

// AppendSet appends the JSON object that holds values[from:] of the set under key,
// without examining them.
func AppendSet(b []byte, key string, values []json.RawMessage, from int) []byte {
	b = append(b, '{')
	for i := from; i < len(values); i++ {
		if i > from {
			b = append(b, ',')
		}
		name, _ := json.Marshal(KeyOf(key, i)) // a string always encodes
		b = append(append(append(b, name...), ':'), values[i]...)
	}
	return append(b, '}')
}

// ReadSet returns the values in an object that [AppendSet] wrote.
func ReadSet(object []byte) (values []json.RawMessage, err error) {
	err = jsonscan.Members(object, func(_, value []byte) { values = append(values, value) })
	return values, err
}

// Loaded answers Load.
type Loaded struct {
	SealNs int64 `json:"seal_ns,omitempty"` // what sealing took, if it was done
}

// Get asks for a kept value.
type Get struct {
	Key string `json:"key"`
}

// Listening gives the http URL of a subject's endpoint for ws and http, on
// loopback. It serves the same kept values as stdio does.
type Listening struct {
	URL string `json:"url"`
}

// Sample asks for the reply that an in-process path makes with each value of a set.
// They come as a set in base64, which the subject's codec neither scans nor mends.
type Sample struct {
	Key  string      `json:"key"`
	Path matrix.Path `json:"path"`
	All  bool        `json:"all"` // always true; earlier builds give one reply without it
	// Right has a digest for each value. AsExpected stands in for a reply that matches.
	Right []jsonscan.Digest `json:"right,omitempty"`
}

// AsExpected is the JSON that stands in for a reply that the driver knows already.
const AsExpected = "true"

// InProcessID is the id of every reply on an in-process path.
const InProcessID = 1

// Begin starts the measurement of a kept value on a path.
type Begin struct {
	Key  string      `json:"key"`
	Path matrix.Path `json:"path"`
	// CPU is where to run an in-process path, or -1 for anywhere.
	CPU      int      `json:"cpu"`
	Handicap Handicap `json:"handicap,omitzero"`
	// WarmUp is how many gets to leave out of the measurement of a wire path. In
	// process, any number asks for a warm-up even if the first operation is long.
	WarmUp int  `json:"warm_up,omitempty"`
	Fresh  bool `json:"fresh,omitempty"` // always true in process; earlier builds repeat one value without it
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

// Burst asks for N timed operations on an in-process path, which take the values of
// the set in turn.
type Burst struct {
	N    int `json:"n"`
	From int `json:"from,omitempty"` // the first one's index
	// Right, if not nil, asks for the last reply unless it matches.
	Right *jsonscan.Digest `json:"right,omitempty"`
}

// Timed answers Burst. Its times leave out any that was taken from the thread.
type Timed struct {
	Ns int64 `json:"ns"`
	// AllOps and AllNs also count any operation that led the burst to warm the caches.
	AllOps int    `json:"all_ops,omitempty"`
	AllNs  int64  `json:"all_ns,omitempty"`
	Reply  []byte `json:"reply,omitempty"`
}

// Usage is what one operation of a measurement consumed.
type Usage struct {
	CPUNs  float64 `json:"cpu_ns"` // garbage collection included; 0 if unknown
	Bytes  float64 `json:"bytes"`
	Allocs float64 `json:"allocs"`
}
