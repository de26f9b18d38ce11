package suite

import (
	"cmp"
	"encoding/json"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A fault is something that a subject did other than was wanted.
type fault struct {
	wanted, came string
	sent         []json.RawMessage // if the case's name does not say it
	stderr       []string
	severity     severity
}

type severity int

const (
	right  severity = iota
	style           // the case fails, but an outside subject need not pass it
	wrong           // a valid reply was not the one wanted
	broken          // the promise itself was broken
)

func (f fault) String() string {
	lines := []string{"wanted: " + f.wanted, "came: " + visible(f.came)}
	for _, frame := range f.sent {
		lines = append(lines, "sent: "+show(frame))
	}
	for _, line := range f.stderr {
		lines = append(lines, "stderr: "+visible(strings.ReplaceAll(line, "\t", "  ")))
	}
	return strings.Join(lines, "\n")
}

// An outcome is what is known of a case. Until the subject has ended, a case that
// has passed may yet fail by a second reply.
type outcome struct {
	skipped string         // why, unless it has been played
	pending sync.WaitGroup // until its turn is over

	mu    sync.Mutex
	fault fault // the first of the gravest
}

func (k *checker) fail(c *testCase, f fault) {
	o := k.outcomes[c]
	o.mu.Lock()
	defer o.mu.Unlock()
	if f.severity > o.fault.severity {
		o.fault = f
	}
}

// passed waits for the outcome of an earlier case, which another copy of the
// subject may still have in hand. So what a later case sends does not depend on speed.
func (o *outcome) passed() bool {
	o.pending.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.skipped == "" && o.fault.severity == right
}

func (k *checker) finding(c *testCase) record.Finding {
	o := k.outcomes[c]
	f := record.Finding{Subject: k.spec.String(), Transport: string(k.transport), Case: c.Name, Status: record.Pass, Required: true}
	if k.spec.Program != nil {
		f.Protocol = k.spec.Program.Protocol
	}
	if IsGuarantee(c.Name) {
		f.Required, f.Why = false, c.Why
	}
	switch severity := o.fault.severity; {
	case severity == right && o.skipped != "":
		f.Status, f.Detail = record.Skip, o.skipped
		return f
	case severity == right:
		return f
	case severity == broken:
		f.Required, f.Ground = true, promise
	case severity == style || k.outside && c.Ground == houseStyle:
		f.Required = false
	case f.Required:
		f.Ground = cmp.Or(c.Ground, promise)
	}
	f.Status, f.Why, f.Detail = record.Fail, c.Why, mask.Text(o.fault.String(), k.spec.Command...)
	return f
}
