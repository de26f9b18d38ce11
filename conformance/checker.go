package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

const (
	// patience is the least time that a reply is given before the subject is said to hang.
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
	patience     time.Duration
	board        *board
	queue        chan *testCase
	understudies errgroup.Group
}

func newChecker(subject Subject, transport matrix.Path, chosen []*testCase) *checker {
	k := &checker{subject: subject, transport: transport, patience: patience, board: newBoard(chosen)}
	k.queue = make(chan *testCase, len(chosen))
	for _, c := range chosen {
		if c != startCase && c != stopCase {
			k.queue <- c
		}
	}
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
	case err != nil:
		k.board.charge(startCase, fault{wanted: "a subject that starts and answers _bench/hello", came: err.Error(), breach: true})
		for c := range k.queue {
			if c.Essential {
				k.board.charge(c, fault{wanted: c.Want.of(k.subject.Outside).text, came: "nothing: the subject did not start", breach: true})
			}
		}
		k.board.skipRest("the subject did not start")
	}
	return k.board.findings(k.subject.Name, k.transport)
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
	for c := range k.queue {
		switch unlisted := c.isActed() && !slices.Contains(s.process.Hello.Cases, c.Name); {
		case !unlisted:
			if !s.run(c) {
				return
			}
		case c.Essential || !k.subject.Outside:
			k.board.charge(c, fault{wanted: "the case, which cannot be skipped", came: "a hello that does not list it", breach: true})
		default:
			k.board.skip(c, "its hello does not list the case")
		}
	}
	s.stop()
}
