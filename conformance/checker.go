package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

const (
	// patience is the least time that a reply is given by default, before the
	// subject is said to hang.
	patience = 10 * time.Second
	// maxUnderstudies bounds the further copies of a subject that run at once.
	maxUnderstudies = 8
)

// A checker takes one subject through the suite on one transport.
//
// A hang cannot be told from slowness except by a long wait. So a case that is
// slow keeps its process and gets all the time that it needs, while an
// understudy, another copy of the subject, goes on with the rest. However many
// cases hang, their waits overlap.
type checker struct {
	subject      Subject
	transport    matrix.Path
	board        *board
	queue        chan *testCase
	understudies errgroup.Group
}

func newChecker(subject Subject, transport matrix.Path, chosen []*testCase) *checker {
	k := &checker{subject: subject, transport: transport, board: newBoard(chosen)}
	k.queue = make(chan *testCase, len(chosen))
	for _, c := range chosen {
		if c != startCase && !slices.Contains(endCases, c) {
			k.queue <- c
		}
	}
	k.queue <- stopCase // so that some copy of the subject lives to meet the end
	close(k.queue)
	k.understudies.SetLimit(maxUnderstudies)
	return k
}

func (k *checker) run(ctx context.Context) []Finding {
	err := k.work(ctx)
	_ = k.understudies.Wait() // what they could not do stayed in the queue

	switch {
	case errors.Is(err, errNotOffered):
		k.board.skipRest(fmt.Sprintf("its hello does not list the path %s", k.transport))
	case errors.Is(err, driver.ErrNoBench):
		k.board.charge(startCase, fault{wanted: "a reply to _bench/hello", came: "it " + err.Error(), weight: breach})
		k.board.skipRest("it has no _bench methods")
	case err != nil:
		k.board.charge(startCase, fault{wanted: "a subject that starts and answers _bench/hello", came: err.Error(), weight: breach})
		for c := range k.queue {
			if c.Essential {
				k.board.charge(c, fault{wanted: c.Want.of(k.subject.Outside).text, came: "nothing: the subject did not start", weight: breach})
			}
		}
		k.board.skipRest("the subject did not start")
	}
	return k.board.findings(k.subject, k.transport)
}

// work runs cases until none is left, or the subject cannot be started.
func (k *checker) work(ctx context.Context) error {
	for len(k.queue) > 0 && ctx.Err() == nil {
		s, err := k.openSession(ctx)
		if err != nil {
			return err
		}
		s.onStall = func() { k.understudies.TryGo(func() error { return k.work(ctx) }) }
		k.exhaust(s)
	}
	return nil
}

// exhaust runs cases in s until none is left, or one leaves it unfit for the next.
func (k *checker) exhaust(s *session) {
	defer s.close()
	last := false
	for c := range k.queue {
		switch unlisted := c.isActed() && !slices.Contains(s.process.Hello.Cases, c.Name); {
		case c == stopCase:
			last = true
		case !unlisted:
			if !s.run(c) {
				return
			}
		case c.Essential || !k.subject.Outside && !c.New:
			k.board.charge(c, fault{wanted: "the case, which cannot be skipped", came: "a hello that does not list it", weight: breach})
		default:
			k.board.skip(c, "its hello does not list the case")
		}
	}
	s.stop(last)
}
