// Package conformance is the suite that a peer must pass before it is timed. Each
// case is a way to break one promise: every request gets exactly one valid reply,
// with its id unchanged, and the next request is still answered.
//
// [Check] starts a subject as a child process and judges its replies. To run the
// suite on a strategy from a test, see the package conformancetest.
package conformance

import (
	"context"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/suite"
)

// A Subject is a program to check.
type Subject struct {
	// Name is the Subject of its findings.
	Name string
	// Command is the program and its arguments. It is started again after a crash
	// or a hang, and several copies may run at once.
	Command []string
	// Dir is the folder that it runs in, and that a relative path to the program
	// starts from. If it is empty, that is the caller's.
	Dir string
	// Env is added to the environment, as "KEY=value".
	Env []string
	// Outside is for a program that is not built on this module's peer. It may skip
	// cases, and is not required to share this module's style: see docs/suite.md.
	Outside bool
	// Timeout is how long a reply may take. If it is zero, the limit is 10 seconds,
	// and more for a subject that is slow to start. A busy machine stretches it.
	Timeout time.Duration
}

// A Finding is the outcome of one case for one subject on one transport. Its
// fields are the strings Subject, Transport, Case, Detail, Why and Ground; Status,
// which is [Pass], [Fail] or [Skip]; and the bool Required.
//
// A subject passes on a transport if none of its findings there is both Required
// and failed. A guarantee is not Required, unless it got no valid reply. Nor is
// an outside subject's failure that is only a difference of style.
type Finding = record.Finding

// The statuses of a [Finding].
const (
	Pass = record.Pass
	Fail = record.Fail
	Skip = record.Skip
)

// Check runs the suite on each of the transports stdio, ws, http and memory that
// is named, or on stdio if none is. Whatever the subject does is a finding: the
// error is only for an unknown transport, or the end of ctx.
//
// Staged cases do not depend on the transport. They run once and are reported
// under the first, but one that breaks the promise is reported under all.
func Check(ctx context.Context, subject Subject, transports ...string) ([]Finding, error) {
	paths, err := matrix.Choose("transport", transports, matrix.Transports())
	if err != nil {
		return nil, err
	}
	spec := driver.Spec{Command: subject.Command, Dir: subject.Dir, Env: subject.Env, Timeout: subject.Timeout}
	spec.Strategy, spec.Codec = subject.Name, matrix.NoCodec
	if subject.Outside {
		spec.Codec = matrix.OwnCodec
	}
	return suite.Run(ctx, spec, paths, suite.All)
}
