// Package replay times ACP agents and MCP servers as they are, by sending them a
// client's recorded requests. It chooses the requests and makes tasks of them;
// package measure takes the samples, as it does for any subject.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Replay is a recorded client, and what its user lets it send.
type Replay struct {
	*traffic.Script // without the handshake

	allowed    []string        // methods and tools
	recorded   *driver.Program // nil if the log does not show the handshake
	newSession []byte          // the params of session/new
	lastID     atomic.Int64
}

// Read reads a log, which may be several files. Allowed names the methods and tools
// that may be sent besides those that are known to be safe.
func Read(ctx context.Context, files, allowed []string, stdin io.Reader) (*Replay, error) {
	script, err := traffic.Recording{Files: files}.Script(ctx, stdin)
	if err != nil {
		return nil, err
	}
	r := &Replay{Script: script, allowed: allowed, newSession: []byte(`{"cwd":"","mcpServers":[]}`)}
	var names []string
	var requests []*traffic.Request
	for _, req := range script.Requests {
		params := req.Params[0]
		meta := jsonscan.Lookup(params, "_meta")
		if r.recorded == nil && jsonscan.Lookup(meta, "io.modelcontextprotocol/protocolVersion") != nil {
			r.recorded = driver.Stateless(string(meta))
		}
		switch req.Method {
		case acp.MethodInitialize:
			r.recorded = driver.Initializing(string(params))
			continue
		case driver.Discover:
			continue
		case acp.MethodNewSession:
			r.newSession = params
		}
		names, requests = append(names, nameOf(req)), append(requests, req)
	}
	if r.Requests = requests; requests == nil {
		return nil, errors.New("the log has no request from the client after the handshake, so there is nothing to replay")
	}
	r.newSession = onThisMachine(r.newSession)
	for _, name := range allowed {
		if !slices.Contains(names, name) && !r.has(name) {
			return nil, fmt.Errorf("--allow %s: the log has no such method or tool to replay; it has %s", name, render.Join(names, 20))
		}
	}
	return r, nil
}

// has reports whether the log has a request of a method.
func (r *Replay) has(method string) bool {
	return slices.ContainsFunc(r.Requests, func(req *traffic.Request) bool { return req.Method == method })
}

// nameOf returns the name by which a request is shown and allowed.
func nameOf(req *traffic.Request) string { return cmp.Or(req.Tool, req.Method) }

// Run times the programs in opts against each other, and returns the record.
func (r *Replay) Run(ctx context.Context, opts measure.Options, stderr io.Writer) (*record.Run, error) {
	runner, err := measure.NewTimer(measure.Timing{Effort: opts.Preset.Effort, Seed: opts.Seed, Free: opts.Free})
	if err != nil {
		return nil, err
	}
	trial, err := r.Try(ctx, opts.Outside, opts.Timeout, stderr)
	if err != nil {
		return nil, err
	}
	plan := measure.Plan{Options: opts, Workload: measure.Workload{Tasks: trial.Tasks}}
	run, err := plan.Time(ctx, runner, trial.Subjects, stderr)
	if err != nil {
		return nil, err
	}
	run.Different, run.Notes = trial.Different, slices.Concat(trial.Notes, trial.Lost, trial.Untimed)
	return run, nil
}
