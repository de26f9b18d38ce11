package contract

import "github.com/acp-bench/acp-bench/internal/matrix"

// The methods for load and profiles, which a subject has if its hello lists them.
const (
	MethodStress       = "_bench/stress"        // Stress; Stressed
	MethodStartProfile = "_bench/start_profile" // StartProfile; {}
	MethodStopProfile  = "_bench/stop_profile"  // no params; Profiles
)

// Stress asks for a kept value over and over, for Ns nanoseconds. If Rate is
// zero, Concurrency requests are always in flight. Otherwise requests go out on
// a schedule, while Concurrency others for the value Behind, if any, are in flight.
type Stress struct {
	Path        matrix.Path `json:"path"`
	Key         string      `json:"key"`
	Ns          int64       `json:"ns"`
	Concurrency int         `json:"concurrency"`
	Rate        float64     `json:"rate,omitempty"` // a second
	Behind      string      `json:"behind,omitempty"`
}

// Stressed answers Stress: with the rate of replies or, on a schedule, their latency.
type Stressed struct {
	PerSecond float64 `json:"per_second,omitempty"`
	P50Ns     float64 `json:"p50_ns,omitempty"`
	P99Ns     float64 `json:"p99_ns,omitempty"`
}

// A ProfileKind is what to record. Each would distort the others.
type ProfileKind string

// The kinds of profile.
const (
	ProfileCPU        ProfileKind = "cpu"        // gives "cpu"
	ProfileAllocs     ProfileKind = "allocs"     // gives "allocs"
	ProfileContention ProfileKind = "contention" // gives "mutex" and "block"
)

// StartProfile starts a profile.
type StartProfile struct {
	Kind ProfileKind `json:"kind"`
}

// Profiles holds profiles in pprof's format, by name. One that counts from the
// start of the process also has an entry in Before, to subtract.
type Profiles struct {
	Before map[string][]byte `json:"before,omitempty"`
	After  map[string][]byte `json:"after"`
}

// A CPU sample has the label StageLabel from the start of a Prepare until the
// next on its goroutine: StageCheck within one that only checks, else StageEncode.
const (
	StageLabel  = "stage"
	StageCheck  = "check"
	StageEncode = "encode"
)
