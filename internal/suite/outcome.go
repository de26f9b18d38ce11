package suite

import (
	"cmp"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record"
)

// A fault is something that a subject did other than was wanted.
type fault struct {
	wanted, came string
	sent         []byte // if the case's name does not say it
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
	if f.sent != nil {
		lines = append(lines, "sent: "+show(f.sent))
	}
	for _, line := range f.stderr {
		lines = append(lines, "stderr: "+visible(strings.ReplaceAll(line, "\t", "  ")))
	}
	return strings.Join(lines, "\n")
}

// An outcome is what is known of a case. Until the subject has ended, a case that
// has passed may yet fail by a second reply.
type outcome struct {
	ran     bool
	skipped string        // why
	fault   fault         // the first of the gravest
	settled chan struct{} // closed once its turn is over
}

func (k *checker) update(c *testCase, change func(*outcome)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change(k.outcomes[c])
}

func (k *checker) ran(c *testCase) { k.update(c, func(o *outcome) { o.ran = true }) }

func (k *checker) skip(c *testCase, why string) {
	k.update(c, func(o *outcome) { o.skipped = cmp.Or(o.skipped, why) })
}

func (k *checker) fail(c *testCase, f fault) {
	k.update(c, func(o *outcome) {
		if f.severity > o.fault.severity {
			o.fault = f
		}
	})
}

// passed waits for the outcome of an earlier case, which another copy of the
// subject may still have in hand. So what a later case sends does not depend on speed.
func (k *checker) passed(c *testCase) (passed bool) {
	<-k.outcomes[c].settled
	k.update(c, func(o *outcome) { passed = o.ran && o.fault.severity == right })
	return passed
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
	case severity == right && !o.ran:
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
	f.Status, f.Why, f.Detail = record.Fail, c.Why, o.fault.String()
	return f
}
