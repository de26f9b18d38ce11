package suite

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// maxCopies bounds the further copies of a subject that run at once.
const maxCopies = 8

// A checker takes one subject through the suite on one transport.
//
// A hang cannot be told from slowness except by a long wait. So a case that is
// slow keeps its process and gets all the time that it needs, while another copy
// of the subject goes on with the rest. However many cases hang, their waits overlap.
type checker struct {
	ctx       context.Context
	spec      driver.Spec
	outside   bool // it is held only to what is fair to ask of anyone
	transport matrix.Path
	chosen    func(name string) bool

	cases    []*testCase
	outcomes map[*testCase]*outcome
	queue    chan *testCase
	copies   errgroup.Group
}

// add enters a case, with the reason to give if it is never played.
func (k *checker) add(c *testCase, skipped string) {
	k.cases = append(k.cases, c)
	k.outcomes[c] = &outcome{skipped: skipped}
}

var errNotOffered = errors.New("its hello does not list the path")

var notStarted = fault{wanted: "a process that lives to the end of the suite", came: "it did not start", severity: broken}

// DidNotStart reports whether f says that the subject could not be started, and so
// missed cases. Unlike a banner at its start or a last word, that cannot be excused.
func DidNotStart(f record.Finding) bool {
	return f.Case == stopCase.Name && f.Detail == notStarted.String()
}

// run plays the chosen cases, and those that they need.
func (k *checker) run(staged bool) {
	k.outcomes = map[*testCase]*outcome{}
	k.copies.SetLimit(maxCopies)
	for _, c := range cases {
		applies := (c.On == nil || slices.Contains(c.On, k.transport)) && (c.Stage == nil || staged) &&
			(c != memoryCase || k.spec.Outside())
		needed := c == startCase || c == stopCase || c.isInterleaved() && k.chosen(interleavedCase.Name)
		if applies && (needed || k.chosen(c.Name)) {
			k.add(c, notStarted.came)
		}
	}
	if err := k.playAll(); errors.Is(err, errNotOffered) {
		for _, o := range k.outcomes {
			o.skipped = err.Error()
		}
	} else if err != nil {
		k.fail(startCase, fault{wanted: "a process that starts and introduces itself", came: err.Error(), severity: broken})
		k.outcomes[stopCase].fault = notStarted
	}
}

func (k *checker) playAll() (err error) {
	if k.spec.Program != nil {
		if k.spec.Program, err = driver.Detect(k.ctx, k.spec); err != nil {
			return err
		}
	}
	// A subject that holds a port or a lock cannot start beside a copy of itself,
	// so only a start that fails once the others have ended counts against it.
	for k.queue == nil || len(k.queue) > 0 {
		s, err := k.open()
		if err != nil {
			return err
		}
		if k.queue == nil {
			k.plan(s.process.Hello.Cases)
		}
		s.work()
		_ = k.work()
		_ = k.copies.Wait() // what they could not do is still in the queue
	}
	return nil
}

// plan fills the queue, given the cases that the subject lists in its hello.
func (k *checker) plan(listed []string) {
	k.outcomes[startCase].skipped = ""
	k.queue = make(chan *testCase, len(k.cases)+len(listed))
	for _, c := range k.cases[1:] {
		switch unlisted := c.isActed() && !slices.Contains(listed, c.Name); {
		case slices.Contains(endCases, c):
		case k.spec.Program != nil && (unlisted || c.Echoes):
			k.outcomes[c].skipped = "it needs a subject"
		case c.Standard && k.outside && k.spec.Program == nil:
			k.outcomes[c].skipped = "it is for a program as it is"
		case unlisted && (c.Essential || !k.outside):
			k.fail(c, fault{wanted: "the case, which cannot be skipped", came: "a hello that does not list it", severity: broken})
		case unlisted:
			k.outcomes[c].skipped = "its hello does not list the case"
		default:
			k.enqueue(c)
		}
	}

	// The cases that a subject brings are judged by the promise alone. Any other name
	// that the suite lacks is reported as skipped, since it may be misspelt.
	for i, name := range listed {
		switch {
		case slices.Contains(Cases(), name) || slices.Index(listed, name) < i:
		case !strings.HasPrefix(name, "own/"):
			k.add(&testCase{Name: show(name)}, "the suite has no such case")
		case !IsOwn(name):
			k.fail(startCase, fault{wanted: "a case's name without spaces or #", came: show(name), severity: wrong})
		case k.chosen(name):
			c := &testCase{Name: name, Why: "the subject lists it as a way to break the promise", Want: anyReply}
			k.add(c, notStarted.came)
			k.enqueue(c)
		}
	}
	k.enqueue(stopCase) // so that some copy of the subject lives to meet the end
	close(k.queue)
}

func (k *checker) enqueue(c *testCase) {
	k.outcomes[c].pending.Add(1)
	k.queue <- c
}

// work plays cases until none is left, or the subject cannot be started.
func (k *checker) work() error {
	for len(k.queue) > 0 {
		s, err := k.open()
		if err != nil {
			return err
		}
		s.work()
	}
	return nil
}
