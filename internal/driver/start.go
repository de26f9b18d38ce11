package driver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
)

const startTimeout = 30 * time.Second // enough for "go run" to compile

// ErrNoBench is wrapped by the error for a program that runs and answers, but is no subject.
var ErrNoBench = errors.New("does not answer _bench/hello; add the four methods that docs/your-sdk.md lists, " +
	"or, if it is an ACP agent or MCP server, check it as it is with check --program")

// Start starts a subject and says hello, or starts a program and makes its
// handshake. ctx bounds only that: the process lives until it is closed.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	if spec.Program != nil {
		return start(ctx, spec, startTimeout, (*Process).shakeHands)
	}
	if spec.Outside() {
		// The contract has four methods, so a subject need not survive a fifth.
		if p, err := start(ctx, spec, startTimeout, (*Process).initializeAndGreet); !errors.Is(err, ErrExited) {
			return p, err
		}
	}
	return start(ctx, spec, startTimeout, (*Process).greet)
}

func start(ctx context.Context, spec Spec, limit time.Duration, open func(*Process, context.Context) error) (*Process, error) {
	p, err := launch(spec)
	if err != nil {
		return nil, fmt.Errorf("cannot start: %w", err)
	}
	ctx, cancel := p.Allow(ctx, max(limit, spec.Timeout))
	defer cancel()
	if err = open(p, ctx); err == nil {
		return p, nil
	}
	p.Kill()
	if errors.Is(err, ErrNoBench) {
		return nil, err
	}
	if p.Noise != nil {
		err = fmt.Errorf("%w; it printed %.200q to stdout", err, p.Noise)
	}
	return nil, fmt.Errorf("cannot start: %w", err)
}

func (p *Process) greet(ctx context.Context) error {
	switch err := p.Call(ctx, contract.MethodHello, struct{}{}, &p.Hello); {
	case IsReply(err):
		return fmt.Errorf("%w (%w)", ErrNoBench, err)
	case err != nil:
		return err
	case p.Hello.Contract == 0:
		return ErrNoBench
	case p.Hello.Contract != contract.Version:
		return fmt.Errorf("it speaks contract %d, and this program speaks %d", p.Hello.Contract, contract.Version)
	}
	return nil
}

// initializeAndGreet does not wait for a reply to initialize, which a subject may
// ignore, unless hello is refused for having overtaken it.
func (p *Process) initializeAndGreet(ctx context.Context) error {
	l := p.Stdio
	l.initializing = true
	if err := l.Send(ctx, initializeACP); err != nil {
		return err
	}
	err := p.greet(ctx)
	if errors.Is(err, ErrNoReply) && !l.initializing {
		return fmt.Errorf("%w (%w)", ErrNoBench, err)
	}
	if !IsReply(err) {
		return err
	}
	if l.initializing && l.await(ctx, FirstID, nil) != nil {
		return err
	}
	return p.greet(ctx)
}
