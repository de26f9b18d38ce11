package driver

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Link carries raw frames, valid or not, to and from a subject. One Send and
// one Borrow may run at a time.
type Link struct {
	carrier carrier
	process *Process
	// initializing is true while a subject owes a reply to initialize, which may
	// come at any time, or never.
	initializing bool
}

// A carrier's frames are good only until it is next used.
type carrier interface {
	send(ctx context.Context, frame []byte) error
	receive(ctx context.Context) ([]byte, error)
	roundTrip(ctx context.Context, frame []byte) ([]byte, time.Duration, error)
	close()
}

// Link returns a new connection on which "initialize" has been answered, if the path
// has a socket. Any other path is reached through the subject's stdio.
func (p *Process) Link(ctx context.Context, path matrix.Path) (*Link, error) {
	if dialers[path] == nil {
		return p.Stdio, nil
	}
	var listening contract.Listening
	if err := p.Call(ctx, contract.MethodListen, struct{}{}, &listening); err != nil {
		return nil, err
	}
	socket, err := dial(ctx, path, listening.URL)
	if err != nil {
		return nil, err
	}
	l := &Link{carrier: socket, process: p}
	p.remotes = append(p.remotes, l)
	if err = l.Send(ctx, initializeACP); err == nil {
		err = l.await(ctx, FirstID, nil)
	}
	if err != nil && (!p.Outside || !IsReply(err)) {
		return nil, fmt.Errorf("initialize: %w", err)
	}
	return l, nil
}

// Send writes one frame, and on stdio a line ending. If ctx ends first, part of
// the frame may have been written.
func (l *Link) Send(ctx context.Context, frame []byte) error {
	if err := l.carrier.send(ctx, frame); err != nil {
		return l.process.explain(ctx, err)
	}
	return nil
}

// Borrow returns the next frame, which is good until the one after is read. If
// ctx ends first, the link can still be used.
func (l *Link) Borrow(ctx context.Context) ([]byte, error) {
	frame, err := l.next(ctx)
	if err == nil && l.answersInitialize(frame) {
		return l.next(ctx)
	}
	return frame, err
}

func (l *Link) next(ctx context.Context) ([]byte, error) {
	frame, err := l.carrier.receive(ctx)
	if err != nil {
		return nil, l.process.explain(ctx, err)
	}
	l.process.answer(frame)
	return frame, nil
}

// RoundTrip times the sending of a frame and the arrival of the last byte of the
// next, which is good only until the link is next used. From a program it takes
// the next reply, whatever comes before that.
func (l *Link) RoundTrip(ctx context.Context, frame []byte) ([]byte, time.Duration, error) {
	reply, took, err := l.carrier.roundTrip(ctx, frame)
	sent := host.Now() - took
	for ; err == nil; took = host.Now() - sent {
		if !l.answersInitialize(reply) && (l.process.program == nil || new(jsonscan.PeekEnvelope(reply)).IsReply()) {
			return reply, took, nil
		}
		l.process.answer(reply)
		reply, err = l.carrier.receive(ctx)
	}
	return nil, 0, l.process.explain(ctx, err)
}

// answersInitialize reports whether frame is a late reply to initialize, which
// users of a link never see.
func (l *Link) answersInitialize(frame []byte) bool {
	if l.initializing && string(jsonscan.PeekEnvelope(frame).ID) == strconv.Itoa(FirstID) {
		l.initializing = false
		return true
	}
	return false
}

// Close ends a ws or http connection. Closing the Process does so too.
func (l *Link) Close() { l.carrier.close() }
