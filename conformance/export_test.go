package conformance

import (
	"context"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// The parts that staged cases examine, for a test's subject to break.
var (
	Connect  = &connect
	Dispatch = &dispatch
	Logged   = &logged
)

// CheckOnly is Check on one transport, for the cases named and those that frame
// them, and with a timeout of its own unless that is zero.
func CheckOnly(ctx context.Context, subject Subject, transport matrix.Path, timeout time.Duration, names ...string) []Finding {
	chosen := slices.DeleteFunc(slices.Clone(cases), func(c *testCase) bool {
		return c != startCase && c != stopCase && !slices.Contains(names, c.Name)
	})
	subject.Timeout = timeout
	return newChecker(subject, transport, chosen).run(ctx)
}

// GroundOf returns what a case rests on.
func GroundOf(name string) string { return caseNamed(name).Ground.String() }
