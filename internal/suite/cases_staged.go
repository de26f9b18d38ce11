package suite

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// stagedCases are those that cannot be seen from outside, so the subject acts
// them out and reports what it saw.
var stagedCases = []*testCase{
	{
		Name:   "error/printed-once",
		Why:    "an error's text may be costly or change, and the log must agree with the reply",
		Ground: houseStyle,
		Stage:  onBoth(errorPrintedOnce),
	},
	{
		Name:  "send/fails",
		Why:   "a dead transport is not a bad result: nobody is left to tell, but its owner must know",
		Stage: sendFails,
	},
	{
		Name:   "send/aliasing",
		Why:    "a buffer that is pooled too soon sends one caller another's reply",
		Ground: rightValue,
		Stage:  onBoth(sendAliasing),
	},
	{
		Name:   "stamp/shared",
		Why:    "writing to a result that many requests share is a data race",
		Ground: rightValue,
		Stage:  stampShared,
	},
	{
		Name:   "stamp/retained",
		Why:    "a handler may keep what it returns, and a stamp left there leaks into later replies",
		Ground: rightValue,
		Stage:  onBoth(stampRetained),
	},
	{
		Name:  "stamp/odd-meta",
		Why:   "an untyped _meta need not be a map, and a stamp is not worth a reply",
		Stage: onBoth(stampOddMeta),
	},
	{
		Name:  "stamp/opaque",
		Why:   "a stamp that is added after the check goes unchecked",
		Stage: onBoth(stampOpaque),
	},
	{
		Name:  "log/unencodable",
		Why:   "a log encodes messages too, and turning it on must not cost a reply",
		Stage: logUnencodable,
	},
	{
		Name:  "dispatch/guard",
		Why:   "if the code that waits for a reply dies, its caller waits forever",
		Stage: dispatchGuard,
	},
	{
		Name:   "call/reused-destination",
		Why:    "a decoder writes through what its destination holds, which in memory may be the sender's",
		Ground: rightValue,
		Stage:  reusedDestination,
	},
	{
		Name:  "send/waiting-hooks",
		Why:   "a hook may wait for a lock whose holder is sending, and must not stand in its way",
		Stage: onBoth(waitingHooks),
	},
}

type countedError struct{ calls atomic.Int32 }

func (e *countedError) Error() string { return fmt.Sprintf("failure number %d", e.calls.Add(1)) }

func errorPrintedOnce(s stage) error {
	var cause countedError
	var log bytes.Buffer
	s = s.serving(failsWith(&cause))
	s.opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	err := s.expect(1, failure(peer.CodeInternal, `{"details":"failure number 1"}`))
	if n := cause.calls.Load(); n != 1 {
		return fmt.Errorf("the error's text was taken %d times", n)
	}
	if err == nil && !strings.Contains(log.String(), "failure number 1") {
		return fmt.Errorf("a log without the cause: %q", log.String())
	}
	return err
}

// sendFails has a server fail to reply while a call of its own is pending. One that
// carries on after that hangs here, which fails the case too.
func sendFails(s stage) error {
	errUnplugged := errors.New("unplugged")
	var replies atomic.Int32
	s.onPipes = true
	client, far := s.ends()
	server := connect(tapped{far, func(m *peer.Message) error {
		switch m.Method {
		case "pending":
			return client.Write(&peer.Message{Frame: request{method: "staged"}.encode("1")})
		case "":
			replies.Add(1)
		}
		return errUnplugged
	}}, s.serving(returns(object{"ok": true})).opts)

	pending := server.Call(s.ctx, "pending", nil, nil)
	ended := server.Wait()
	_ = server.Close()
	switch {
	case replies.Load() != 1:
		return fmt.Errorf("%d attempts to reply on a transport that failed at the first", replies.Load())
	case !errors.Is(ended, errUnplugged):
		return fmt.Errorf("the connection's owner was told %q, not the transport's own error", fmt.Sprint(ended))
	case !errors.Is(pending, peer.ErrClosed):
		return fmt.Errorf("a pending call ended with %q, not with the connection", fmt.Sprint(pending))
	}
	return nil
}

// sendAliasing makes further replies while each one is still held. It makes them
// on the same goroutine, to which a pool hands back what it was last given.
func sendAliasing(s stage) error {
	const depth = 16
	_, server := s.ends()
	var respond func(n int64) error
	respond = func(n int64) error {
		if n == depth {
			return nil
		}
		value := object{"text": strings.Repeat(string(rune('a'+n)), 100)}
		hold := func(m *peer.Message) error {
			if err := respond(n + 1); err != nil {
				return err
			}
			frame := s.frameOf(m)
			if r, err := jsonscan.ReadReply(frame); err != nil || !sameJSON(r.Result, mustEncode(value)) {
				return fmt.Errorf("while the transport held it, reply %d became %s", n, show(frame))
			}
			return nil
		}
		if s.onPipes {
			return s.opts.Respond(tapped{server, hold}, peer.IntID(n), value, nil)
		}
		var kept *peer.Message // the receiver's, even after Write returns
		keep := func(m *peer.Message) error { kept = m; return nil }
		if err := s.opts.Respond(tapped{server, keep}, peer.IntID(n), value, nil); err != nil {
			return err
		}
		return hold(kept)
	}
	return respond(0)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func logUnencodable(s stage) error {
	// A strategy would keep these values from the log, so none is used.
	unchecked := strategyFunc(func(_ codec.Codec, r *peer.Response) (peer.Outgoing, error) { return r.Value(), nil })
	for _, value := range []object{{"value": opaque}, cycle()} {
		var log bytes.Buffer
		s := s.serving(returns(value))
		s.opts.Strategy, s.log = unchecked, &log
		if err := s.expect(1, anyReply); err != nil {
			return err
		}
		var record struct{ Description string }
		_, last, _ := bytes.Cut(log.Bytes(), []byte("\n"))
		if json.Unmarshal(last, &record) != nil || record.Description == "" {
			return fmt.Errorf("a log that does not describe the reply: %s", show(log.Bytes()))
		}
	}
	return onBoth(logBroken)(s)
}

func logBroken(s stage) error {
	for _, broken := range []writerFunc{
		func([]byte) (int, error) { return 0, io.ErrShortWrite },
		func([]byte) (int, error) { panic("the log is broken") },
	} {
		s.log = broken
		if err := s.serving(returns(object{"ok": true})).expect(2, result(`{"ok":true}`)); err != nil {
			return fmt.Errorf("with a broken log: %w", err)
		}
	}
	return nil
}

func dispatchGuard(s stage) error {
	d := &transport.Dispatcher{
		Server:   s.serving(nil).opts,
		Listener: func(context.Context, *peer.Request) (any, error) { panic("the listener is broken") },
	}
	d.Server.Handler = func(ctx context.Context, req *peer.Request) (any, error) {
		err := req.Conn().Notify(ctx, "progress", nil)
		if req.Method == "wait" {
			<-ctx.Done()
		}
		return object{}, err
	}
	for _, method := range []string{"return", "wait"} {
		if dispatch(d, s.ctx, method, nil, nil) == nil {
			return errors.New("an exchange that succeeded although its listener panicked")
		}
	}
	if err := dispatch(d, s.ctx, "ping", nil, nil); err != nil {
		return fmt.Errorf("the next exchange failed: %w", err)
	}
	return nil
}
