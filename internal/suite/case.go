package suite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A testCase is one way to break the promise. It has a Handler and a Want, or a
// Stage, or a Script, or a Play; the cases of a subject's start and end have none.
type testCase struct {
	Name   string
	Why    string // for a guarantee, the question that it asks
	Ground string // promise if empty

	// Handler is what the subject does when asked for the case.
	Handler func() (any, error)
	Want    want
	// Stage acts the case out inside the subject, and returns what it saw go wrong.
	Stage func(stage) error
	// Script is what the driver sends.
	Script script
	// Play is for a case that depends on what has gone before. It reports whether
	// the process is fit for another.
	Play func(*session, *testCase) bool

	On        []matrix.Path // every transport if empty
	Essential bool          // no subject may skip it
	Costly    bool          // too slow to repeat many times over
	Echoes    bool          // it is about values that come back, which only a subject keeps
	Standard  bool          // it sends the protocols' own methods, which an outside subject need not serve
}

// The grounds on which a case may be required of anyone's peer.
const (
	promise    = "promise"  // failing it breaks the promise
	protocol   = "protocol" // or a MUST of JSON-RPC 2.0 or ACP
	rightValue = "value"    // or passes a wrong value off as right
	houseStyle = "style"    // none of these: only built-in contenders must pass
)

var (
	onStdio = []matrix.Path{matrix.Stdio}
	ofBytes = slices.DeleteFunc(matrix.Transports(), matrix.Path.TakesValues)
)

// cases is the suite, in the order that it runs.
var cases = slices.Concat(
	[]*testCase{startCase, memoryCase},
	handlerCases, aliasCases, stagedCases, guarantees, wireCases, endCases,
)

var startCase = &testCase{
	Name: "subject/start",
	Why:  "nothing can be asked of a subject until it has started and introduced itself",
}

// Cases returns the name of every case, but for those that subjects bring.
func Cases() (names []string) {
	for _, c := range cases {
		names = append(names, c.Name)
	}
	return names
}

// IsOwn reports whether name is fit for a case that a subject brings. It must be
// one word in a list of known failures.
var IsOwn = regexp.MustCompile(`^own/[^\pZ\pC#]+$`).MatchString

// IsGuarantee reports whether the case of that name only asks a question.
func IsGuarantee(name string) bool { return strings.HasPrefix(name, "extra/") }

// isActed reports whether the subject must know the case to take part in it.
func (c *testCase) isActed() bool { return c.Handler != nil || c.Stage != nil }
