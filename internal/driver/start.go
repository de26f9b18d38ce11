package driver

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

const (
	helloTimeout = 30 * time.Second // enough for "go run" to compile

	methodInitialize = "initialize"
	initializeID     = FirstID
	initializeParams = `{"protocolVersion":1,"clientCapabilities":{}}`
)

// ErrNoBench is wrapped by the error for a program that runs and answers, but is no subject.
var ErrNoBench = errors.New("has no _bench methods")

// Start starts a subject and says hello. ctx bounds only that: the process lives
// until it is closed.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	p, err := start(ctx, spec, spec.Outside())
	if spec.Outside() && errors.Is(err, ErrExited) {
		// The contract has four methods, so a subject need not survive a fifth.
		if p, again := start(ctx, spec, false); again == nil {
			return p, nil
		}
	}
	return p, err
}

func start(ctx context.Context, spec Spec, initialize bool) (*Process, error) {
	p, err := launch(spec)
	if err != nil {
		return nil, fmt.Errorf("cannot start: %w", err)
	}
	greeting, cancel := Within(ctx, max(helloTimeout, spec.Timeout))
	defer cancel()
	if err = p.greet(greeting, initialize); err == nil {
		return p, nil
	}
	p.Kill()

	const advice = "add the four that docs/subjects.md lists"
	refusal, _ := errors.AsType[*peer.Error](err)
	switch {
	case p.initialize.succeeded && p.Hello.Contract == 0 && !errors.Is(err, ErrExited) && ctx.Err() == nil:
		return nil, fmt.Errorf("is an ACP agent, but %w; %s (%w)", ErrNoBench, advice, err)
	case refusal != nil && refusal.Code == peer.CodeMethodNotFound:
		return nil, fmt.Errorf("speaks JSON-RPC, but %w; %s", ErrNoBench, advice)
	case p.Noise != nil:
		err = fmt.Errorf("%w; it printed %.200q to stdout", err, p.Noise)
	}
	return nil, fmt.Errorf("cannot start: %w", err)
}

// greet does not wait for a reply to initialize, which a subject may ignore,
// unless hello is refused for having overtaken it.
func (p *Process) greet(ctx context.Context, initialize bool) error {
	if initialize {
		p.initialize.pending = true
		if err := p.stdio.Send(ctx, Request(initializeID, methodInitialize, []byte(initializeParams))); err != nil {
			return err
		}
	}
	err := p.Call(ctx, contract.MethodHello, struct{}{}, &p.Hello)
	if initialize && isReply(err) {
		if p.initialize.pending {
			_ = p.stdio.awaitResult(ctx, peer.IntID(initializeID), nil) // any outcome will do
		}
		if !p.initialize.pending {
			err = p.Call(ctx, contract.MethodHello, struct{}{}, &p.Hello)
		}
	}
	if err == nil && p.Hello.Contract != contract.Version {
		err = fmt.Errorf("it speaks contract %d, and this program speaks %d", p.Hello.Contract, contract.Version)
	}
	return err
}

// isReply reports whether err is the subject's own answer.
func isReply(err error) bool {
	_, ok := errors.AsType[*peer.Error](err)
	return ok
}

// A handshake is what has come of the initialize that was sent on stdio.
// Its reply may come at any time, or never.
type handshake struct{ pending, succeeded bool }

// answeredBy reports whether m is the reply, and takes note of it. A subject that
// does not know the method may leave the id out of its error.
func (h *handshake) answeredBy(m *peer.Message) bool {
	if !h.pending || m.ID != peer.IntID(initializeID) && (m.Error == nil || m.ID.String() != "null") {
		return false
	}
	h.pending, h.succeeded = false, m.Error == nil
	return true
}

// isLateHandshake reports whether frame is the reply to initialize, which users of a link never see.
func (l *Link) isLateHandshake(frame []byte) bool {
	h := &l.process.initialize
	if l != l.process.stdio || !h.pending || string(jsonscan.Lookup(frame, "id")) != strconv.Itoa(initializeID) {
		return false
	}
	h.pending = false
	return true
}
