package subjecttest

import (
	"context"
	"errors"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Script is a measure.Rig whose subjects are only words: a spec's command is
// the name of its role. Under synctest, its rounds take no real time.
type Script struct {
	Roles  map[string]Role // one that is absent is sound, and takes a microsecond
	Rounds int             // so far
	Turns  map[string]int  // so far, by role and shape, as in "base file"
}

// A Role is how a scripted subject behaves.
type Role struct {
	Start error          // why it does not
	Hello contract.Hello // it offers stdio alone unless this says more
	Fails []string       // required cases
	// Time gives its nanoseconds in a round, from 1, or its fault there.
	Time func(cell matrix.Cell, round int) (float64, error)
}

// HeatTime is how long a scripted heat takes.
const HeatTime = time.Second

// Cast returns an outside subject that plays the role of its name.
func Cast(role string) driver.Spec {
	return driver.Spec{Contender: matrix.Contender{Strategy: role, Codec: matrix.OwnCodec}, Command: []string{role}}
}

// Greet implements measure.Rig.
func (s *Script) Greet(_ context.Context, spec driver.Spec) (contract.Hello, error) {
	role := s.Roles[spec.Command[0]]
	if role.Start == nil {
		role.Hello.Contract = contract.Version
	}
	return role.Hello, role.Start
}

// Suite implements measure.Rig.
func (s *Script) Suite(_ context.Context, spec driver.Spec, paths []matrix.Path) ([]record.Finding, error) {
	return lists.Map(s.Roles[spec.Command[0]].Fails, func(name string) record.Finding {
		return record.Finding{Subject: spec.String(), Transport: string(paths[0]), Case: name, Status: record.Fail, Required: true}
	}), nil
}

// Round implements measure.Rig.
func (s *Script) Round(ctx context.Context, heats []timing.Heat, after func(timing.Heat)) ([][]timing.Result, error) {
	if s.Rounds++; s.Turns == nil {
		s.Turns = map[string]int{}
	}
	return lists.Map(heats, func(h timing.Heat) []timing.Result {
		time.Sleep(HeatTime)
		defer after(h)
		return lists.Map(h.Specs, func(spec *driver.Spec) (r timing.Result) {
			s.Turns[spec.Command[0]+" "+string(h.Task.Cell.Shape)]++
			ns := 1000.0
			if role := s.Roles[spec.Command[0]]; role.Time != nil {
				ns, r.Err = role.Time(h.Task.Cell, s.Rounds)
			}
			r.Sample = record.Sample{Iterations: 1, Values: map[record.Unit]float64{record.NsPerOp: ns}}
			return r
		})
	}), ctx.Err()
}

// Conditions implements measure.Rig.
func (*Script) Conditions() timing.Conditions { return timing.Conditions{} }

// WrongAt returns a Role's Time that is at fault in one shape, from a round on.
func WrongAt(shape matrix.Shape, from int) func(matrix.Cell, int) (float64, error) {
	return func(cell matrix.Cell, round int) (float64, error) {
		if cell.Shape == shape && round >= from {
			return 0, errors.New("wrong reply")
		}
		return 1000, nil
	}
}
