package conformance

import (
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A testCase is one way to break the promise. It has a Handler and a Want, or a
// Stage, or a Script; the two cases that frame a subject's life have none.
type testCase struct {
	Name string
	Why  string // for a guarantee, the question that it asks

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
}

// cases is the suite, in the order that it runs.
var cases = slices.Concat(
	[]*testCase{startCase}, handlerCases, stagedCases, guarantees, wireCases, []*testCase{stopCase},
)

var (
	startCase = &testCase{
		Name: "subject/start",
		Why:  "nothing can be asked of a subject until it has started and introduced itself",
	}
	stopCase = &testCase{
		Name: "subject/stop",
		Why:  "output that was held in a buffer reaches the client when the process ends",
	}
)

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
