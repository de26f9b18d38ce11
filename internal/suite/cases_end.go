package suite

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/driver"
)

// endCases are judged together, as a subject's input ends.
var endCases = []*testCase{drainsCase, exitsCase, lineFeedCase, stopCase}

var (
	drainsCase = &testCase{
		Name: "extra/drains",
		Why:  "Are requests that were sent just before the input ended still answered?",
		On:   onStdio,
	}
	exitsCase = &testCase{
		Name: "extra/exits",
		Why:  "Does the process end when its input does?",
		On:   onStdio,
	}
	lineFeedCase = &testCase{
		Name: "extra/line-feed",
		Why:  "Do replies end in a bare line feed, without a carriage return?",
		On:   onStdio,
	}
	stopCase = &testCase{
		Name:   "subject/stop",
		Why:    "a process must see the suite out, and what it held in a buffer reaches the client as it ends",
		Ground: protocol,
	}
)

// lastRequests are so many that a peer which does not wait for its handlers is
// unlikely to finish them by luck, and so few that they fit in any pipe.
const lastRequests = 48

// stop ends the subject's input, and judges whatever it has still to say. The
// last session of a check also answers the questions about how a subject ends.
func (s *session) stop(last bool) {
	asked := func(c *testCase) bool { return last && s.outcomes[c] != nil }
	if asked(drainsCase) {
		var all []byte // in one write, so that the end of input is close behind
		for _, frame := range s.matcher.enter(drainsCase, slices.Repeat([]request{hello(usual)}, lastRequests)) {
			all = append(append(all, frame...), '\n')
		}
		s.send(bytes.TrimSpace(all))
	}
	s.afterSending(s.process.EndInput)

	limit := s.limit
	if s.outside {
		limit /= 4 // it is not required to exit
	}
	var err error
	for err == nil {
		err = s.awaitReply(stopCase, limit)
	}
	exited := !errors.Is(err, driver.ErrNoReply) && s.process.AwaitExit(s.ctx, limit)

	answer := func(c *testCase, yes bool, wanted, came string) {
		if !asked(c) {
			return
		}
		if s.outcomes[c].skipped = ""; !yes {
			s.fail(c, fault{wanted: wanted, came: came, severity: wrong})
		}
	}
	missing := len(s.matcher.waiting)
	answer(drainsCase, missing == 0, "a reply to each", fmt.Sprintf("no reply to %d of the last %d requests", missing, lastRequests))
	answer(exitsCase, exited, "an exit", fmt.Sprintf("it was still running %v after its input ended", limit))
	answer(lineFeedCase, !s.process.SawCRLF(), `lines that end in \n`, `a line that ends in \r\n`)
	if s.outside {
		return
	}
	if err := s.process.Close(); err != nil {
		s.fail(stopCase, fault{wanted: "a clean exit at the end of input", came: err.Error(), severity: broken})
	}
}
