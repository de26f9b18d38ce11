// Package replay times ACP agents and MCP servers as they are, by sending them a
// client's recorded requests. It chooses the requests and makes tasks of them;
// package measure takes the samples, as it does for any subject.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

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
	Warnings []string // of reading the log

	script     *traffic.Script
	allowed    []string // methods and tools
	initialize []byte   // the recorded params, or nil
	stateless  []byte   // the _meta that stands in for them since MCP 2026-07-28, or nil
	newSession json.RawMessage

	conversations sync.Map // from a weak pointer to a process, to its *conversation
}

// Read reads a log, which may be several files. Allowed names the methods and tools
// that may be sent besides those that are known to be safe.
func Read(ctx context.Context, files, allowed []string, stdin io.Reader) (*Replay, error) {
	script, err := traffic.Recording{Files: files}.Script(ctx, stdin)
	if err != nil {
		return nil, err
	}
	r := &Replay{Warnings: script.Warnings, script: script, allowed: allowed}
	r.initialize, r.newSession = r.first(acp.MethodInitialize), sessionParams(r.first(acp.MethodNewSession))
	script.Requests = slices.DeleteFunc(script.Requests, func(req *traffic.Request) bool {
		return req.Method == acp.MethodInitialize || req.Method == "server/discover"
	})
	if len(script.Requests) == 0 {
		return nil, errors.New("the log has no request from the client after the handshake, so there is nothing to replay")
	}
	var names []string
	for _, req := range script.Requests {
		names = append(names, nameOf(req))
		if meta := jsonscan.Lookup(req.Params[0], "_meta"); jsonscan.Lookup(meta, "io.modelcontextprotocol/protocolVersion") != nil {
			r.stateless = meta
		}
	}
	for _, name := range allowed {
		if !slices.Contains(names, name) && r.first(name) == nil {
			return nil, fmt.Errorf("--allow %s: the log has no such method or tool to replay; it has %s", name, render.Join(names, 20))
		}
	}
	return r, nil
}

// first returns the first params that were recorded for a method, or nil.
func (r *Replay) first(method string) []byte {
	for _, req := range r.script.Requests {
		if req.Method == method {
			return req.Params[0]
		}
	}
	return nil
}

// nameOf returns the name by which a request is shown and allowed.
func nameOf(req *traffic.Request) string {
	if req.Tool != "" {
		return req.Tool
	}
	return req.Method
}

// needsSession is false of what is sent by default, since opening a session is not harmless.
func (r *Replay) needsSession(method string, params []byte) bool {
	return method != traffic.ToolsCall && slices.Contains(r.allowed, method) && jsonscan.Lookup(params, "sessionId") != nil
}

// handshake returns the recorded handshake or, if the log has none, one that the program takes.
func (r *Replay) handshake(ctx context.Context, spec driver.Spec) (program *driver.Program, err error) {
	switch {
	case r.initialize != nil:
		program = &driver.Program{Protocol: driver.ACP, Handshake: [][]byte{driver.Request(driver.FirstID, acp.MethodInitialize, r.initialize)}}
		if strings.HasPrefix(string(jsonscan.Lookup(r.initialize, "protocolVersion")), `"`) { // ACP's is a number
			program.Protocol = driver.MCP
			program.Handshake = append(program.Handshake, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
		}
	case r.stateless != nil: // a server that also takes initialize would then serve the older protocol
		discover := driver.Request(driver.FirstID, "server/discover", fmt.Appendf(nil, `{"_meta":%s}`, r.stateless))
		program = &driver.Program{Protocol: driver.MCP, Handshake: [][]byte{discover}, Meta: string(r.stateless[1 : len(r.stateless)-1])}
	default:
		if program, err = driver.Detect(ctx, spec); err != nil {
			return nil, err
		}
	}
	program.Answer = func(method string, _ []byte) []byte { return r.script.Answers[method] }
	return program, nil
}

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
	run.Notes = slices.Concat(trial.Notes, trial.Lost, trial.Untimed)
	return run, nil
}
