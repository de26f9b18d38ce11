package conformance

import (
	"fmt"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// endCases are judged together, as a subject's input ends.
var endCases = []*testCase{drainsCase, exitsCase, lineFeedCase, stopCase}

var (
	drainsCase = &testCase{
		Name: "extra/drains",
		Why:  "Are requests that were sent just before the input ended still answered?",
		On:   onStdio,
		New:  true,
	}
	exitsCase = &testCase{
		Name: "extra/exits",
		Why:  "Does the process end when its input does?",
		On:   onStdio,
		New:  true,
	}
	lineFeedCase = &testCase{
		Name: "extra/line-feed",
		Why:  "Do replies end in a bare line feed, without a carriage return?",
		On:   onStdio,
		New:  true,
	}
	stopCase = &testCase{
		Name:   "subject/stop",
		Why:    "output that was held in a buffer reaches the client when the process ends",
		Ground: protocol,
	}

	onStdio = []matrix.Path{matrix.Stdio}
)

// lastRequests are so many that a peer which does not wait for its handlers is
// unlikely to finish them by luck, and so few that they fit in any pipe.
var lastRequests = slices.Repeat([]request{{method: contract.MethodHello, want: anyResult}}, 48)

// stop ends the subject's input, and judges whatever it has still to say. The
// last session of a check also answers the questions about how a subject ends.
func (s *session) stop(last bool) {
	defer s.board.ran(stopCase)
	answer := func(c *testCase, yes bool, wanted, came string) {
		if !last || !s.board.has(c) {
			return
		}
		if s.board.ran(c); !yes {
			s.charge(c, fault{wanted: wanted, came: came, weight: wrong})
		}
	}

	var frames [][]byte
	if last && s.board.has(drainsCase) {
		frames = s.ledger.enter(drainsCase, lastRequests)
	}
	go func() {
		_ = s.send(frames) // what could not be sent shows as unanswered
		s.process.EndInput()
	}()
	limit := s.patience
	if s.subject.Outside {
		limit /= 4 // it is not required to exit
	}
	exited := s.readToEnd(limit)

	unanswered := len(s.ledger.waiting)
	answer(drainsCase, unanswered == 0, "a reply to each", fmt.Sprintf("no reply to %d of the last %d requests", unanswered, len(frames)))
	answer(exitsCase, exited, "an exit", fmt.Sprintf("it was still running %v after its input ended", roughly(limit)))
	answer(lineFeedCase, !s.process.SawCRLF(), `lines that end in \n`, `a line that ends in \r\n`)
	if s.subject.Outside {
		return
	}
	if err := s.process.Close(); err != nil {
		s.charge(stopCase, fault{wanted: "a clean exit at the end of input", came: err.Error(), weight: breach})
	}
}

// readToEnd judges frames until the subject exits, or limit passes with no reply that was due.
func (s *session) readToEnd(limit time.Duration) (exited bool) {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	frames, exit := s.frames, s.process.Exited()
	for frames != nil || exit != nil {
		select {
		case frame, ok := <-frames:
			if !ok {
				frames = nil
			}
			waiting := len(s.ledger.waiting)
			if s.ledger.judge(stopCase, frame); len(s.ledger.waiting) < waiting {
				timeout.Reset(limit)
			}
		case <-exit:
			exit = nil
		case <-timeout.C:
			return exit == nil
		}
	}
	return true
}
