package suite

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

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
	spec      driver.Spec
	outside   bool // it is held only to what is fair to ask of anyone
	transport matrix.Path
	chosen    func(name string) bool

	cases  []*testCase
	queue  chan *testCase
	copies errgroup.Group

	mu       sync.Mutex // guards the outcomes' fields
	outcomes map[*testCase]*outcome
}

func newChecker(spec driver.Spec, transport matrix.Path, chosen func(string) bool, staged bool) *checker {
	k := &checker{
		spec: spec, outside: spec.Outside() || spec.Earlier, transport: transport, chosen: chosen,
		outcomes: map[*testCase]*outcome{},
	}
	k.copies.SetLimit(maxCopies)
	for _, c := range cases {
		applies := (c.On == nil || slices.Contains(c.On, transport)) && (c.Stage == nil || staged) &&
			(c != memoryCase || spec.Outside())
		needed := c == startCase || c == stopCase || c.isInterleaved() && chosen(interleavedCase.Name)
		if applies && (needed || chosen(c.Name)) {
			k.add(c)
		}
	}
	return k
}

func (k *checker) add(c *testCase) {
	k.cases = append(k.cases, c)
	k.outcomes[c] = &outcome{settled: make(chan struct{})}
}

var errNotOffered = errors.New("its hello does not list the path")

var notStarted = fault{wanted: "a process that lives to the end of the suite", came: "it did not start", severity: broken}

// DidNotStart reports whether f says that the subject could not be started, and so
// missed cases. Unlike a banner at its start or a last word, that cannot be excused.
func DidNotStart(f record.Finding) bool {
	return f.Case == stopCase.Name && f.Detail == notStarted.String()
}

func (k *checker) run(ctx context.Context) {
	err := k.playAll(ctx)
	if err == nil {
		return
	}
	for _, c := range k.cases {
		switch {
		case errors.Is(err, errNotOffered):
			k.skip(c, err.Error())
		case c == startCase:
			k.fail(c, fault{wanted: "a process that starts and introduces itself", came: err.Error(), severity: broken})
		case c == stopCase:
			k.update(c, func(o *outcome) { o.fault = notStarted })
		default:
			k.skip(c, notStarted.came)
		}
	}
}

func (k *checker) playAll(ctx context.Context) error {
	if k.spec.Program != nil {
		program, err := driver.Detect(ctx, k.spec)
		if err != nil {
			return err
		}
		k.spec.Program = program
	}
	s, err := k.open(ctx)
	if err != nil {
		return err
	}
	k.addOwn(s.process.Hello.Cases)
	k.queue = make(chan *testCase, len(k.cases))
	for _, c := range k.cases[1:] {
		if !slices.Contains(endCases, c) {
			k.queue <- c
		}
	}
	k.queue <- stopCase // so that some copy of the subject lives to meet the end
	close(k.queue)

	// A subject that holds a port or a lock cannot start beside a copy of itself,
	// so only a start that fails once the others have ended counts against it.
	for {
		s.work()
		_ = k.work(ctx)
		_ = k.copies.Wait() // what they could not do is still in the queue
		if len(k.queue) == 0 {
			return nil
		}
		if s, err = k.open(ctx); err != nil {
			return err
		}
	}
}

// addOwn adds the cases that a subject brings, which are judged by the promise alone.
// Any other name that the suite lacks is reported as skipped, since it may be misspelt.
func (k *checker) addOwn(listed []string) {
	for i, name := range listed {
		switch {
		case slices.Contains(Cases(), name) || slices.Index(listed, name) < i:
		case !strings.HasPrefix(name, "own/"):
			k.add(&testCase{Name: show([]byte(name)), Play: skipUnknown})
		case !IsOwn(name):
			k.fail(startCase, fault{wanted: "a case's name without spaces or #", came: show([]byte(name)), severity: wrong})
		case k.chosen(name):
			k.add(&testCase{Name: name, Why: "the subject lists it as a way to break the promise", Want: anyReply})
		}
	}
}

func skipUnknown(s *session, c *testCase) bool {
	s.skip(c, "the suite has no such case")
	return true
}

// work plays cases until none is left, or the subject cannot be started.
func (k *checker) work(ctx context.Context) error {
	for len(k.queue) > 0 {
		s, err := k.open(ctx)
		if err != nil {
			return err
		}
		s.work()
	}
	return nil
}
