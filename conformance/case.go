package conformance

import (
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A testCase is one way to break the promise. It has a Handler and a Want, or a
// Stage, or a Script; the cases that frame a subject's life have none.
type testCase struct {
	Name   string
	Why    string // for a guarantee, the question that it asks
	Ground ground

	// Handler is what the subject does when asked for the case.
	Handler func() (any, error)
	Want    want
	// Stage acts the case out inside the subject, and returns what it saw go wrong.
	Stage func(stage) error
	// Script is what the driver sends, given the cases that have passed so far.
	Script func(passed []*testCase) script

	On        []matrix.Path // every transport if empty
	Essential bool          // no subject may skip it
	Costly    bool          // too slow to repeat many times over

	// These keep subjects and lists of known failures from the first release good.
	New     bool // that release lacked it, so a Go subject built then may skip it
	Lenient bool // that release asked more of outside subjects
}

// A ground is why a case may be required of anyone's peer.
type ground int

const (
	promise    ground = iota // failing it breaks the promise
	protocol                 // or a MUST of JSON-RPC 2.0 or ACP
	rightValue               // or passes a wrong value off as right
	houseStyle               // none of these: only built-in contenders must pass
)

func (g ground) String() string { return [...]string{"promise", "protocol", "value", "style"}[g] }

// cases is the suite, in the order that it runs.
var cases = slices.Concat(
	[]*testCase{startCase}, handlerCases, aliasCases, stagedCases, peerCases, guarantees, wireCases, endCases,
)

var startCase = &testCase{
	Name: "subject/start",
	Why:  "nothing can be asked of a subject until it has started and introduced itself",
}

// Cases returns the name of every case, in the order that they run.
func Cases() []string {
	names := make([]string, len(cases))
	for i, c := range cases {
		names[i] = c.Name
	}
	return names
}

func caseNamed(name string) *testCase {
	if i := slices.IndexFunc(cases, func(c *testCase) bool { return c.Name == name }); i >= 0 {
		return cases[i]
	}
	return nil
}

func (c *testCase) isGuarantee() bool { return strings.HasPrefix(c.Name, "extra/") }

// isActed reports whether the subject must know the case to take part in it.
func (c *testCase) isActed() bool { return c.Handler != nil || c.Stage != nil }

func (c *testCase) appliesTo(transport matrix.Path) bool {
	return len(c.On) == 0 || slices.Contains(c.On, transport)
}
