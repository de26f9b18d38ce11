package measure

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/contract/stress"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A sampler takes one subject's sample in one group.
type sampler struct {
	Measurement
	err error // the subject's fault, which leaves no sample

	subject  *Subject
	session  *Session
	group    *groupTimer
	handicap contract.Handicap
	*learnt
	wire *wire // nil on an in-process path

	pinned bool
	bursts []float64 // the ns/op of each
	warm   tally     // the bursts, less the operation that leads each
	whole  tally     // all of them, if the subject says
	usage  map[record.Unit]float64
}

// learnt is what is known of a subject at a task, from round to round.
type learnt struct {
	right replies
	// fastest is the least ns/op so far, by which bursts are sized. A warm-up alone
	// would make the first too short, since it shares the machine with others.
	fastest float64
}

// A tally is some operations and their time.
type tally struct {
	ops  int
	took time.Duration
}

func (t *tally) add(ops int, ns int64) { t.ops, t.took = t.ops+ops, t.took+time.Duration(ns) }

func (s *sampler) load(ctx context.Context) error {
	task := s.group.task
	if task.Connect != nil {
		return s.session.start(ctx)
	}
	if err := s.session.hold(ctx, task); errors.Is(err, errRejected) && s.right.audited {
		return errors.New(err.Error() + ", though an earlier process took it") // which makes it a fault
	} else if err != nil {
		return err
	}
	set := s.session.sets[Key]
	if task.Own { // whose values may differ from one process to the next
		s.right.digests = plainDigests(set.want, task.Cell.Path)
	}
	set.right, s.SealNs = &s.right, set.sealNs
	return nil
}

// begin makes the first reply. In process it also warms the subject up.
func (s *sampler) begin(ctx context.Context) (err error) {
	var begun contract.Begun
	if path := s.group.task.Cell.Path; path.InProcess() {
		params := contract.Begin{Key: Key, Path: path, CPU: s.group.cpu, Handicap: s.handicap, Fresh: true}
		if s.group.task.Cell.Size < 100*matrix.KB { // a long first operation was then the codec compiling
			params.WarmUp = 1
		}
		err = s.session.Process.Call(ctx, contract.MethodBegin, params, &begun)
	} else if s.wire, err = connect(ctx, s.session, s.group.task); err == nil {
		var first time.Duration
		first, err = s.wire.call(ctx, 0)
		begun.FirstNs = int64(first)
	}
	if !s.session.replied {
		s.session.replied, s.ColdNs = true, float64(begun.FirstNs)
	}
	if s.pinned = begun.Pinned; begun.OpNs > 0 {
		s.fastest = min(s.fastest, begun.OpNs)
	}
	return err
}

func (s *sampler) warmUpWire(ctx context.Context) error {
	opNs, err := s.wire.warmUp(ctx)
	s.fastest = min(s.fastest, opNs)
	return err
}

func (s *sampler) audit(ctx context.Context) error {
	if s.group.task.Connect != nil {
		return nil
	}
	return s.session.audit(ctx, Key)
}

// burstLength is short enough that rivals meet the same conditions, and long
// enough to dwarf the clock's step and to outlast the handing over of a turn.
func burstLength() time.Duration { return max(time.Millisecond, 30*host.ClockStep()) }

func (s *sampler) burst(ctx context.Context) error {
	const leastNs = 20 // which bounds a burst, whatever a subject reports
	run := s.session.sets[Key].burst
	if s.wire != nil {
		run = s.wire.burst
	}
	for {
		burst := s.group.draw(int(float64(burstLength()) / max(s.fastest, leastNs)))
		timed, err := run(ctx, burst)
		if err != nil {
			return err
		}
		// After a slow warm-up, a coarse clock may read next to nothing, which is no figure.
		step := int64(host.ClockStep())
		s.fastest = min(s.fastest, float64(timed.Ns+step)/float64(burst.N))
		if timed.Ns >= 10*step {
			s.bursts = append(s.bursts, float64(timed.Ns)/float64(burst.N))
			s.warm.add(burst.N, timed.Ns)
			s.whole.add(timed.AllOps, timed.AllNs)
			return nil
		}
	}
}

// A stall in one reply of a hundred shows only if that many are timed, so an outside
// subject, of which nothing is known, is timed for stallOps. It is let off after
// stallTime, since the longer a reply takes, the less a rare stall adds to it.
const (
	stallOps  = 200
	stallTime = 400 * time.Millisecond
)

func (s *sampler) mayHideStalls() bool {
	return s.subject.Outside() && max(s.warm.ops, s.whole.ops) < stallOps && max(s.warm.took, s.whole.took) < stallTime
}

func (s *sampler) end(ctx context.Context) (err error) {
	if s.wire != nil {
		s.usage, err = s.wire.end(ctx)
	} else {
		s.usage, err = s.session.usage(ctx)
	}
	return err
}

// summarize completes the sample, given its typical time for one operation.
func (s *sampler) summarize(ns float64, withLeads bool) {
	total := s.warm
	if withLeads {
		total = s.whole
	}
	s.Sample = record.Sample{Iterations: total.ops, Values: s.usage}
	s.usage[record.NsPerOp] = tenths(ns)
	s.usage[record.MeanNsPerOp] = tenths(float64(total.took) / float64(total.ops))
	if task := s.group.task; task.Connect == nil {
		s.usage[record.MBPerSec] = math.Round(task.MeanBytes()/ns*1e6) / 1e3 // decimal MB, as in go test
		return
	}
	slices.Sort(s.wire.latencies)
	for unit, p := range map[record.Unit]float64{record.P50Ns: 0.50, record.P95Ns: 0.95, record.P99Ns: 0.99} {
		s.usage[unit] = stress.Percentile(s.wire.latencies, p)
	}
}

func tenths(ns float64) float64 { return math.Round(ns*10) / 10 }
