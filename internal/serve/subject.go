// Package serve is the inside of a Go subject. It holds payloads as a handler would,
// does one reply's worth of work on each path, and measures that work when the
// driver asks, in the messages of the package contract.
package serve

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/serve/agent"
	"github.com/acp-bench/acp-bench/internal/suite"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/single"
)

// A Program is what a subject is made of.
type Program struct {
	Name, Version string
	Strategy      peer.Strategy    // single if nil
	Codec         codec.Codec      // std if nil
	Shapes        []payloads.Shape // a user's own
}

// Serve serves on t until its input or ctx ends.
func (p Program) Serve(ctx context.Context, t peer.Transport) error {
	s := newSubject(p)
	defer s.close()
	conn := s.connect(t)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return conn.Wait()
}

// A subject is the state that all of a program's connections share.
type subject struct {
	cfg      Program
	opts     peer.Options
	staged   staged // the strategy, where it may be profiled
	logLevel slog.LevelVar
	suite    peer.Handler
	methods  map[string]peer.Handler

	mu          sync.Mutex
	held        map[string][]*Held // sets, by key
	measurement measurement
	endPause    func()                   // of the collector, which a load may have left paused
	stopProfile func() contract.Profiles // nil unless one is being taken
	endpoint    *endpoint
}

func newSubject(cfg Program) *subject {
	s := &subject{cfg: cfg, held: map[string][]*Held{}, endPause: func() {}}
	s.opts = peer.Options{
		Strategy: cmp.Or[peer.Strategy](cfg.Strategy, single.Strategy{}),
		Codec:    cmp.Or(cfg.Codec, codec.Std()),
		Logger:   slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &s.logLevel})),
	}
	s.staged.Strategy = s.opts.Strategy
	s.methods = map[string]peer.Handler{
		contract.MethodHello:  s.hello,
		contract.MethodLoad:   s.load,
		contract.MethodGet:    s.get,
		contract.MethodListen: s.listen,
		contract.MethodSample: locked(s, s.sample),
		contract.MethodBegin:  locked(s, s.begin),
		contract.MethodBurst:  locked(s, s.burst),
		contract.MethodCount:  locked(s, s.count),
		contract.MethodEnd:    locked(s, s.end),

		contract.MethodStress:       s.stress,
		contract.MethodStartProfile: locked(s, s.startProfile),
		contract.MethodStopProfile:  locked(s, s.finishProfile),
	}
	s.suite = suite.Handler(s.opts, s.methods)
	return s
}

// locked returns a handler that decodes any params, and calls method with s.mu held.
// It decodes with encoding/json, which unlike some codecs compiles nothing first.
func locked[P any](s *subject, method func(P) (any, error)) peer.Handler {
	return func(_ context.Context, req *peer.Request) (any, error) {
		var params P
		if _, none := any(params).(struct{}); !none {
			if err := req.Params.Decode(codec.Std(), &params); err != nil {
				return nil, peer.InvalidParams(err)
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return method(params)
	}
}

func (s *subject) connect(t peer.Transport) *peer.Conn {
	echo := agent.New()
	opts := s.stagedOptions()
	opts.Handler = func(ctx context.Context, req *peer.Request) (any, error) {
		if method := s.methods[req.Method]; method != nil {
			return method(ctx, req)
		}
		if strings.HasPrefix(req.Method, "_bench/") {
			return s.suite(ctx, req)
		}
		return echo(ctx, req)
	}
	return peer.New(t, opts)
}

func (s *subject) stagedOptions() peer.Options {
	opts := s.opts
	opts.Strategy = &s.staged
	return opts
}

func (s *subject) hello(context.Context, *peer.Request) (any, error) {
	return contract.Hello{
		Contract: contract.Version,
		Name:     s.cfg.Name,
		Version:  s.cfg.Version,
		Cases:    suite.Cases(),
		Methods:  slices.Sorted(maps.Keys(s.methods)),
		Paths:    matrix.Paths,
		Forms: []contract.Form{
			contract.Preencoded, contract.ErrorData, contract.FailEarly, contract.FailLate, contract.Stamped, contract.Sealed, contract.Hooked,
			contract.Notification, contract.Request,
		},
		Fresh:        true,
		Snapshots:    payloads.SnapshotFormat,
		Shapes:       payloads.Names(s.cfg.Shapes),
		Instrumented: host.Instrumented(),
	}, nil
}

func (s *subject) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endMeasurement()
	if s.stopProfile != nil { // the process has only one profiler
		s.stopProfile()
	}
	s.endPause()
	if s.endpoint != nil {
		_ = s.endpoint.server.Close() // nobody is left to tell
	}
}
