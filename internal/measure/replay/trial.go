package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Trial is what came of sending each request to each program, untimed. Its sentences
// quote neither the log nor a reply, so all may be stored.
type Trial struct {
	Subjects []*measure.Subject
	Tasks    []*measure.Task // one for each method or tool to which the first program gives results

	Notes     []string // what was not safe to send, and replies that differ much in size
	Lost      []string // tools that the first program has and another lacks
	Untimed   []string // requests that could have been compared, and cannot
	Different []string // requests to which the first program always gives one reply, and another does not

	*Replay
	programs    []*program // those that started
	differences []difference
	stderr      io.Writer
}

// An exchange is one of a request's params, and the first program's reply.
type exchange struct {
	params []byte
	reply
}

// A difference is an exchange to which another program gave another reply.
type difference struct {
	exchange
	method, sentence string
}

// Try starts the programs and finds what can be timed. The first is the baseline:
// where it gives a result, any other that does not has a fault. Names, if given,
// are what to call the programs. The error is for a job that cannot be done.
func (r *Replay) Try(ctx context.Context, specs []driver.Spec, timeout time.Duration, stderr io.Writer, names ...string) (*Trial, error) {
	t := &Trial{Replay: r, stderr: stderr}
	for i, spec := range specs {
		spec.Timeout = timeout
		p := &program{Subject: &measure.Subject{Spec: spec, Provisional: !spec.Reference}, name: spec.String()}
		if names != nil {
			p.name = names[i]
		}
		t.Subjects = append(t.Subjects, p.Subject)
		defer p.stop()
		if err := r.start(ctx, p); err == nil {
			t.programs = append(t.programs, p)
		} else if p.Fail(nil, err); i == 0 {
			return nil, fmt.Errorf("%s %w", p.name, err)
		}
	}

	var flags []string
	for _, req := range r.Requests {
		params := t.permitted(req)
		if !t.lost(req.Tool) && len(params) < len(req.Params) && !t.explain(req.Tool) {
			flags = append(flags, "--allow", nameOf(req))
		}
		if err := t.try(ctx, req, params); err != nil {
			return nil, err
		}
	}
	if flags != nil {
		t.Notes = append(t.Notes, "Left out what may not be safe to repeat thousands of times. To send it, add: "+render.Command(flags...))
	}
	if t.Tasks == nil && t.Lost == nil && len(t.programs) == len(specs) {
		return nil, fmt.Errorf("nothing in the log can be timed. %s", strings.Join(slices.Concat(t.Untimed, t.Notes), "\n"))
	}
	if flags != nil { // before the wait, and on one line to paste from
		fmt.Fprintln(stderr, render.Text(t.Notes[len(t.Notes)-1]))
	}
	return t, cmp.Or(t.confirm(ctx), ctx.Err())
}

// lost notes and reports whether the first program lists a tool and another does not.
func (t *Trial) lost(tool string) bool {
	first := t.programs[0]
	for _, p := range t.programs {
		if first.lists(tool) && !p.lists(tool) {
			t.Lost = append(t.Lost, fmt.Sprintf("%s does not list the tool %s, which %s has", p.name, tool, first.name))
			return true
		}
	}
	return false
}

// explain notes why a tool is not sent, and reports whether the first program lacks it,
// in which case allowing it would be no help.
func (t *Trial) explain(tool string) (lacked bool) {
	first := t.programs[0]
	if tool != "" && !first.lists(tool) {
		t.Notes = append(t.Notes, fmt.Sprintf("Left out the tool %s, which %s does not list.", tool, first.name))
		return true
	}
	for _, p := range t.programs {
		if first.tools[tool] && !p.tools[tool] {
			t.Untimed = append(t.Untimed, fmt.Sprintf("%s is not timed, since %s does not mark it as safe", tool, p.name))
		}
	}
	return false
}

// try sends a request's params to each program, and makes a task of those that the first answers.
func (t *Trial) try(ctx context.Context, req *traffic.Request, permitted [][]byte) error {
	first, name := t.programs[0], nameOf(req)
	var exchanges []exchange
	var refusal error
	for _, params := range permitted {
		switch got, err := t.ask(ctx, first, req.Method, params); {
		case err == nil:
			exchanges = append(exchanges, exchange{params, got})
		case errors.Is(err, errAnswered):
			refusal = err
		default:
			return fmt.Errorf("%s fails %s: %w", first.name, name, err)
		}
	}
	if refusal != nil {
		fmt.Fprintln(t.stderr, render.Text(fmt.Sprintf("acp-bench: warning: %s in %s: %v", name, first.name, refusal)))
		t.Untimed = append(t.Untimed, fmt.Sprintf("%s is not timed in %d of its %s, which %s %v",
			name, len(permitted)-len(exchanges), render.Plural(len(permitted), "request"), first.name, errAnswered))
	}
	if exchanges == nil {
		return nil
	}
	task := t.addTask(req, exchanges)
	for _, p := range t.programs[1:] {
		if !p.Counts(task) {
			continue
		}
		if err := t.compare(ctx, p, req, exchanges); err != nil {
			p.Fail(task, err)
		}
	}
	return nil
}

// compare sets a program's replies beside the first one's.
func (t *Trial) compare(ctx context.Context, p *program, req *traffic.Request, exchanges []exchange) error {
	first, name := t.programs[0].name, nameOf(req)
	var before, after float64 // bytes a reply
	for _, x := range exchanges {
		got, err := t.ask(ctx, p, req.Method, x.params)
		if err != nil {
			return err
		}
		if x.digests[0] == x.digests[1] && got.digests != x.digests {
			sentence := fmt.Sprintf("%s gets another reply from %s than from %s, so their work may differ", name, p.name, first)
			t.differences = append(t.differences, difference{x, req.Method, sentence})
		}
		before += float64(x.size) / float64(len(exchanges))
		after += float64(got.size) / float64(len(exchanges))
	}
	const much, least = 0.25, 64 // a share, and bytes
	if math.Abs(after-before) > max(much*min(before, after), least) {
		t.Notes = append(t.Notes, fmt.Sprintf("Replies to %s differ in size, so the work may too: %s from %s, and %s from %s.",
			name, render.Bytes(before), first, render.Bytes(after), p.name))
	}
	return nil
}

// confirm asks the first program again, later and in a fresh process. A reply that
// changes then has a clock or an id in it, and so says nothing about the others.
func (t *Trial) confirm(ctx context.Context) error {
	if t.differences == nil {
		return nil
	}
	first := t.programs[0]
	if err := t.start(ctx, first); err != nil {
		return fmt.Errorf("%s %w", first.name, err)
	}
	for _, d := range t.differences {
		if slices.Contains(t.Different, d.sentence) {
			continue
		}
		if again, err := t.ask(ctx, first, d.method, d.params); err != nil || again.digests == d.digests {
			t.Different = append(t.Different, d.sentence)
		}
	}
	return nil
}

var unfitForName = regexp.MustCompile(`[^\pL\pN_.-]`)

// addTask makes a task of some of a request's params. Its size is that of the recorded
// results, or else of the request, so that one log always gives the same cells.
func (t *Trial) addTask(req *traffic.Request, exchanges []exchange) *measure.Task {
	shape := strings.ReplaceAll(req.Method, "/", ".")
	if req.Tool != "" {
		shape = "tool." + req.Tool
	}
	cell := matrix.Cell{Path: matrix.Stdio, Shape: matrix.Shape(unfitForName.ReplaceAllString(shape, "_")), Size: matrix.Size(len(req.Params[0]))}
	for slices.ContainsFunc(t.Tasks, func(other *measure.Task) bool { return other.Cell.Shape == cell.Shape }) {
		cell.Shape += "_"
	}
	if v := req.Results; v.Messages > 0 {
		cell.Size = matrix.Size(v.Bytes / int64(v.Messages))
	}

	task := &measure.Task{Cell: cell, Recorded: true}
	for _, x := range exchanges {
		task.Payloads = append(task.Payloads, payloads.Payload{JSON: x.params})
	}
	task.Connect = func(_ context.Context, process *driver.Process) (measure.Caller, error) {
		return func(ctx context.Context, i int) (time.Duration, error) {
			_, took, err := t.call(ctx, process, req.Method, exchanges[i].params)
			return took, err
		}, nil
	}
	t.Tasks = append(t.Tasks, task)
	return task
}
