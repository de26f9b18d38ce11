// Package suite is the correctness suite. Each case is a way to break one promise:
// every request gets exactly one valid reply, with its id unchanged, and the next
// request is still answered.
//
// It has two sides. [Run] starts a subject as a child process and judges its
// replies; [Handler] acts out the cases inside a subject written in Go.
package suite

import (
	"context"
	"slices"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// Run plays the cases that chosen picks, on the transports that carry paths, or on
// stdio if there are none. A failure to start or to stop is reported whether it was
// chosen or not. Whatever the subject does is a finding: the error is only ctx's.
//
// Staged cases do not depend on the transport. They run once and are reported
// under the first, but one that breaks the promise is reported under all.
func Run(ctx context.Context, spec driver.Spec, paths []matrix.Path, chosen func(name string) bool) ([]record.Finding, error) {
	if len(paths) == 0 {
		paths = onStdio
	}
	var (
		all, failedStages []record.Finding
		done              []matrix.Path
	)
	for _, path := range paths {
		transport := path.Transport()
		if slices.Contains(done, transport) {
			continue
		}
		for _, f := range failedStages {
			f.Transport = string(transport)
			all = append(all, f)
		}
		k := &checker{ctx: ctx, spec: spec, outside: spec.Outside() || spec.Earlier, transport: transport, chosen: chosen}
		k.run(done == nil)
		for _, c := range k.cases {
			f := k.finding(c)
			if chosen(c.Name) || (c == startCase || c == stopCase) && f.Status == record.Fail {
				all = append(all, f)
			}
			if c.Stage != nil && f.Required && f.Status == record.Fail {
				failedStages = append(failedStages, f)
			}
		}
		done = append(done, transport)
	}
	return all, ctx.Err()
}

// All chooses every case.
func All(string) bool { return true }

// BeforeTiming chooses the cases that a subject is put through before it is timed.
func BeforeTiming(name string) bool { return name != memoryCase.Name }
