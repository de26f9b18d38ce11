package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Trial is what came of sending each request to each program, untimed. It quotes
// neither the log nor a reply, and nor do the errors of its tasks, so all may be stored.
type Trial struct {
	Subjects []*measure.Subject
	Tasks    []*measure.Task // one for each method or tool to which the first program gives results

	Notes   []string // what was not safe to send, and replies that differ much in size
	Lost    []string // tools that the first program has and another lacks
	Untimed []string // requests that could have been compared, and cannot

	stderr io.Writer
}

// withhold shows the details of a request's error, which may quote the log, and
// returns the error without them.
func (t *Trial) withhold(what string, err error) error {
	if err == nil {
		return nil
	}
	cause := errAnswered
	if ending, ok := errors.AsType[*driver.Ending](err); ok {
		cause = ending.Cause
	} else if !errors.Is(err, errAnswered) {
		return err
	}
	details := err.Error()
	for _, s := range t.Subjects {
		details = mask.Text(details, slices.Concat(s.Env, s.Command)...)
	}
	fmt.Fprintf(t.stderr, "acp-bench: warning: %s\n", render.Text(what+": "+details))
	return cause
}

// A program is a subject during a trial.
type program struct {
	*measure.Subject
	name    string
	process *driver.Process
	tools   map[string]bool // whether each is marked as safe
}

// Try starts the programs and finds what can be timed. The first is the baseline:
// where it gives a result, any other that does not has a fault. Names, if given,
// are what to call the programs. The error is for a job that cannot be done.
func (r *Replay) Try(ctx context.Context, specs []driver.Spec, timeout time.Duration, stderr io.Writer, names ...string) (*Trial, error) {
	t := &Trial{stderr: stderr}
	var started []*program
	for i, spec := range specs {
		spec.Timeout = timeout
		p := &program{Subject: &measure.Subject{Spec: spec, Provisional: !spec.Reference}, name: spec.String()}
		if names != nil {
			p.name = names[i]
		}
		t.Subjects = append(t.Subjects, p.Subject)
		err := r.start(ctx, p)
		if p.process != nil {
			defer p.process.Kill()
		}
		if err == nil {
			started = append(started, p)
		} else if p.Fail(nil, err); i == 0 {
			return nil, fmt.Errorf("%s %w", p.name, err)
		}
	}

	var flags []string
	for _, req := range r.script.Requests {
		params := r.permitted(req, started)
		if len(params) < len(req.Params) && !t.explain(req, started) {
			flags = append(flags, "--allow", nameOf(req))
		}
		if err := r.try(ctx, t, req, params, started); err != nil {
			return nil, err
		}
	}
	if flags != nil {
		t.Notes = append(t.Notes, "Left out what may not be safe to repeat thousands of times. To send it, add: "+render.Command(flags...))
	}
	if t.Tasks == nil && t.Lost == nil && len(started) == len(specs) {
		return nil, fmt.Errorf("nothing in the log can be timed. %s", strings.Join(slices.Concat(t.Untimed, t.Notes), "\n"))
	}
	if flags != nil { // before the wait, and on one line to paste from
		fmt.Fprintln(stderr, render.Text(t.Notes[len(t.Notes)-1]))
	}
	return t, ctx.Err()
}

func (r *Replay) start(ctx context.Context, p *program) (err error) {
	if p.Program, err = r.handshake(ctx, p.Spec); err != nil {
		return err
	}
	if p.process, err = driver.Start(ctx, p.Spec); err != nil {
		return err
	}
	if p.Hello = p.process.Hello; r.first(traffic.ToolsCall) == nil {
		return nil
	}
	ctx, cancel := p.patience(ctx)
	defer cancel()
	if err := p.listTools(ctx); err != nil {
		return fmt.Errorf("cannot list its tools: %w", err)
	}
	return nil
}

func (p *program) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	return driver.Within(ctx, cmp.Or(p.Timeout, time.Minute))
}

// explain notes how programs differ over a tool that is not sent, and reports whether
// one lacks it, in which case allowing it would be no help.
func (t *Trial) explain(req *traffic.Request, programs []*program) (lacked bool) {
	if req.Tool == "" {
		return false
	}
	first := programs[0]
	for _, p := range programs {
		switch marked, listed := p.tools[req.Tool]; {
		case !listed && p == first:
			t.Notes = append(t.Notes, fmt.Sprintf("Left out the tool %s, which %s does not list.", req.Tool, p.name))
			return true
		case !listed:
			t.Lost = append(t.Lost, fmt.Sprintf("%s does not list the tool %s, which %s has", p.name, req.Tool, first.name))
			return true
		case !marked && first.tools[req.Tool]:
			t.Untimed = append(t.Untimed, fmt.Sprintf("%s is not timed, since %s does not mark it as safe", req.Tool, p.name))
		}
	}
	return false
}

// try sends a request's params to each program, and makes a task of those that the first answers.
func (r *Replay) try(ctx context.Context, t *Trial, req *traffic.Request, params [][]byte, programs []*program) error {
	first, name := programs[0], nameOf(req)
	var answered [][]byte
	var refusal error
	size := 0
	for _, p := range params {
		// Twice, since some requests succeed only once.
		switch n, err := r.send(ctx, first, req.Method, p, p); {
		case err == nil:
			answered, size = append(answered, p), size+n/2
		case errors.Is(err, errAnswered):
			refusal = err
		default:
			return fmt.Errorf("%s fails %s: %w", first.name, name, err)
		}
	}
	if refusal != nil {
		t.Untimed = append(t.Untimed, fmt.Sprintf("%s is not timed in %d of its %s, which %s %v", name,
			len(params)-len(answered), render.Plural(len(params), "request"), first.name, t.withhold(name+" in "+first.name, refusal)))
	}
	if answered == nil {
		return nil
	}

	task := r.task(t, req, answered)
	t.Tasks = append(t.Tasks, task)
	for _, p := range programs[1:] {
		if !p.Counts(task) {
			continue
		}
		const much, least = 1.25, 64 // a ratio, and bytes a reply
		n, err := r.send(ctx, p, req.Method, answered...)
		if err != nil {
			p.Fail(task, t.withhold(name+" in "+p.name, err))
		} else if small, large := min(n, size), max(n, size); float64(large) > much*float64(small) && large-small > least*len(answered) {
			mean := func(total int) string { return render.Bytes(float64(total / len(answered))) }
			t.Notes = append(t.Notes, fmt.Sprintf("Replies to %s differ in size, so the work may too: %s from %s, and %s from %s.",
				name, mean(size), first.name, mean(n), p.name))
		}
	}
	return nil
}

// send makes requests of one method, and returns the size of all their results.
func (r *Replay) send(ctx context.Context, p *program, method string, params ...[]byte) (size int, err error) {
	step, cancel := p.patience(ctx)
	c, params, err := r.connect(step, p.process, method, params)
	cancel()
	for i := 0; err == nil && i < len(params); i++ {
		var n int
		step, cancel := p.patience(ctx)
		_, n, err = c.call(step, p.process, method, params[i])
		cancel()
		size += n
	}
	return size, err
}

var unfitForName = regexp.MustCompile(`[^\pL\pN_.-]`)

// task returns the task of some of a request's params. Its size is that of the recorded
// results, or else of the request, so that one log always gives the same cells.
func (r *Replay) task(t *Trial, req *traffic.Request, params [][]byte) *measure.Task {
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
	for _, p := range params {
		task.Payloads = append(task.Payloads, payloads.Payload{JSON: p})
	}
	task.Connect = func(ctx context.Context, process *driver.Process) (measure.Caller, error) {
		c, params, err := r.connect(ctx, process, req.Method, params)
		return func(ctx context.Context, i int) (time.Duration, error) {
			took, _, err := c.call(ctx, process, req.Method, params[i])
			return took, t.withhold(nameOf(req), err)
		}, t.withhold(nameOf(req), err)
	}
	return task
}
