package subjecttest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
)

// A Fault is a way to pass the suite and yet go wrong when timed. Each touches
// only session lists, which the suite does not use.
type Fault string

// The faults.
const (
	Wrong      Fault = "wrong"       // drops a session
	TurnsWrong Fault = "turns-wrong" // drops a session after its first reply
	TurnsAway  Fault = "turns-away"  // refuses after two replies with each of a Task's payloads
	Crashes    Fault = "crashes"
	Wasteful   Fault = "wasteful" // encodes five times
	Garbles    Fault = "garbles"  // changes a letter, and so not the length, from its twentieth reply on
	Flickers   Fault = "flickers" // does so in its 150th reply alone
	Stalls     Fault = "stalls"   // sleeps for StallTime in every hundredth reply
)

// StallTime is how long the fault Stalls sleeps for.
const StallTime = 20 * time.Millisecond

// CoarseClock is no fault of the subject's, but [CoarsenClock] on its machine.
const CoarseClock Fault = "coarse-clock"

// CoarsenClock has this process's clock tick once a millisecond, as Go's can on Windows.
func CoarsenClock() {
	fine := host.Now
	host.Now = func() time.Duration { return fine().Truncate(time.Millisecond) }
	host.ClockStep = func() time.Duration { return time.Millisecond }
}

// Spec returns the test binary as an outside subject, named after its fault if it has one.
func Spec(fault Fault) *driver.Spec {
	return &driver.Spec{
		Contender: matrix.Contender{Strategy: cmp.Or(string(fault), "sound"), Codec: matrix.OwnCodec},
		Command:   []string{os.Args[0], "serve", "--fault", string(fault)},
	}
}

type faulty struct {
	peer.Strategy
	fault Fault
	lists atomic.Int64
}

func (f *faulty) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	if list, ok := r.Result.(*acp.ListSessionsResponse); ok {
		switch n := f.lists.Add(1); {
		case f.fault == Wrong, f.fault == TurnsWrong && n > 1:
			r.Result = &acp.ListSessionsResponse{Sessions: list.Sessions[1:]}
		case f.fault == TurnsAway && n > 2*fewPayloads:
			return peer.Outgoing{}, errors.New("busy")
		case f.fault == Garbles && n >= 20, f.fault == Flickers && n == 150:
			sessions := slices.Clone(list.Sessions)
			sessions[0].Cwd = "X" + sessions[0].Cwd[1:]
			r.Result = &acp.ListSessionsResponse{Sessions: sessions}
		case f.fault == Stalls && n%100 == 0:
			time.Sleep(StallTime)
		case f.fault == Crashes:
			fmt.Fprintln(os.Stderr, "last words")
			os.Exit(3)
		case f.fault == Wasteful:
			for range 4 {
				_, _ = c.Append(nil, list)
			}
		}
	}
	return f.Strategy.Prepare(c, r)
}
