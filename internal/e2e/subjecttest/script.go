package subjecttest

import (
	"context"
	"errors"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Script is a measure.Runner whose subjects are only words: a spec's command is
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

// GroupTime is how long a scripted group takes.
const GroupTime = time.Second

// Cast returns an outside subject that plays the role of its name.
func Cast(role string) driver.Spec {
	return driver.Spec{Contender: matrix.Contender{Strategy: role, Codec: matrix.OwnCodec}, Command: []string{role}}
}

// Greet implements measure.Runner.
func (s *Script) Greet(_ context.Context, spec driver.Spec) (contract.Hello, error) {
	role := s.Roles[spec.Command[0]]
	if role.Start == nil {
		role.Hello.Contract = contract.Version
	}
	return role.Hello, role.Start
}

// Suite implements measure.Runner.
func (s *Script) Suite(_ context.Context, spec driver.Spec, paths []matrix.Path) ([]record.Finding, error) {
	var found []record.Finding
	for _, name := range s.Roles[spec.Command[0]].Fails {
		found = append(found, record.Finding{Subject: spec.String(), Transport: string(paths[0]), Case: name, Status: record.Fail, Required: true})
	}
	return found, nil
}

// Round implements measure.Runner.
func (s *Script) Round(ctx context.Context, groups []measure.Group, after func(measure.Group, time.Duration)) (map[measure.Entry]measure.Measurement, error) {
	if s.Rounds++; s.Turns == nil {
		s.Turns = map[string]int{}
	}
	measured := map[measure.Entry]measure.Measurement{}
	for _, g := range groups {
		time.Sleep(GroupTime)
		for _, e := range measure.Entries(g.Subjects, []*measure.Task{g.Task}) {
			s.Turns[e.Command[0]+" "+string(g.Task.Cell.Shape)]++
			ns, err := 1000.0, error(nil)
			if role := s.Roles[e.Command[0]]; role.Time != nil {
				ns, err = role.Time(g.Task.Cell, s.Rounds)
			}
			if err != nil {
				e.Fail(g.Task, err)
				continue
			}
			values := map[record.Unit]float64{record.NsPerOp: ns}
			measured[e] = measure.Measurement{Sample: record.Sample{Iterations: 1, Values: values}}
		}
		if after != nil {
			after(g, GroupTime)
		}
	}
	return measured, ctx.Err()
}

// Describe implements measure.Runner.
func (*Script) Describe(*record.Run) {}

// WrongAt returns a Role's Time that is at fault in one shape, from a round on.
func WrongAt(shape matrix.Shape, from int) func(matrix.Cell, int) (float64, error) {
	return func(cell matrix.Cell, round int) (float64, error) {
		if cell.Shape == shape && round >= from {
			return 0, errors.New("wrong reply")
		}
		return 1000, nil
	}
}
