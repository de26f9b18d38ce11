package driver

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Link carries raw frames, valid or not, to and from a subject. One Send and
// one Receive may run at a time.
type Link struct {
	carrier carrier
	process *Process
}

// A carrier's frames are good only until it is next used.
type carrier interface {
	send(ctx context.Context, frame []byte) error
	receive(ctx context.Context) ([]byte, error)
	roundTrip(ctx context.Context, frame []byte) ([]byte, time.Duration, error)
	close()
}

// Link returns the subject's stdio, which [Process.Call] also uses, or a new ws
// or http connection on which "initialize" has been answered.
func (p *Process) Link(ctx context.Context, path matrix.Path) (*Link, error) {
	if path == matrix.Stdio {
		return p.stdio, nil
	}
	if path.InProcess() || !p.Offers(path) {
		return nil, fmt.Errorf("the subject cannot be reached over %s", path)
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
	if err := l.call(ctx, methodInitialize, []byte(initializeParams), nil); err != nil && (!p.Outside || !isReply(err)) {
		l.Close()
		return nil, err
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

// Receive returns the next frame, in a slice of its own. If ctx ends first, it
// returns ctx's cause and the link can still be used.
func (l *Link) Receive(ctx context.Context) ([]byte, error) {
	frame, err := l.Borrow(ctx)
	return bytes.Clone(frame), err
}

// Borrow is Receive without the copy: the frame is good until the next is received.
func (l *Link) Borrow(ctx context.Context) ([]byte, error) {
	frame, err := l.next(ctx)
	if err == nil && l.isLateHandshake(frame) {
		return l.next(ctx)
	}
	return frame, err
}

func (l *Link) next(ctx context.Context) ([]byte, error) {
	frame, err := l.carrier.receive(ctx)
	if err != nil {
		return nil, l.process.explain(ctx, err)
	}
	return frame, nil
}

// RoundTrip times the sending of a frame and the arrival of the last byte of the
// next, which is good only until the link is next used.
func (l *Link) RoundTrip(ctx context.Context, frame []byte) ([]byte, time.Duration, error) {
	reply, took, err := l.carrier.roundTrip(ctx, frame)
	if err != nil {
		return nil, 0, l.process.explain(ctx, err)
	}
	if l.isLateHandshake(reply) {
		start := host.Now()
		reply, err = l.next(ctx)
		took += host.Now() - start
	}
	return reply, took, err
}

// Close ends a ws or http connection. Closing the Process does so too.
func (l *Link) Close() { l.carrier.close() }
