package transport

import (
	"cmp"
	"context"
	"errors"

	"github.com/acp-bench/acp-bench/peer"
)

const identityKey = "io.modelcontextprotocol/serverInfo"

// A Dispatcher serves each request with a server of its own, in memory, which
// lives only as long as the exchange. It answers "ping" itself. It is safe for
// concurrent use.
type Dispatcher struct {
	// Server configures each server. Its Stamp is replaced if Identity is set.
	Server peer.Options

	// Identity, if not nil, is stamped into each successful result's _meta,
	// under Key or, if that is empty, under "io.modelcontextprotocol/serverInfo".
	Identity any
	Key      string

	// Listener, if not nil, handles what a server sends before its reply. If it
	// panics or ends its goroutine, the exchange fails at once.
	Listener peer.Handler
}

var errListener = errors.New("the dispatcher's listener did not return")

// Call runs one exchange, as [peer.Conn.Call] does.
func (d *Dispatcher) Call(ctx context.Context, method string, params, result any) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)

	near, far := Memory()
	server := peer.New(far, d.serverOptions())
	defer server.Close()
	client := peer.New(near, peer.Options{Handler: d.guardedListener(abandon), Codec: d.Server.Codec, Logger: d.Server.Logger})
	defer client.Close()

	err := client.Call(ctx, method, params, result)
	if errors.Is(context.Cause(ctx), errListener) {
		return errListener
	}
	return err
}

func (d *Dispatcher) serverOptions() peer.Options {
	opts := d.Server
	if d.Identity != nil {
		opts.Stamp = &peer.Stamp{Key: cmp.Or(d.Key, identityKey), Value: d.Identity}
	}
	opts.Handler = func(ctx context.Context, req *peer.Request) (any, error) {
		switch {
		case req.Method == "ping":
			return map[string]any{}, nil
		case d.Server.Handler == nil:
			return nil, peer.MethodNotFound(req.Method)
		}
		return d.Server.Handler(ctx, req)
	}
	return opts
}

// guardedListener leaves recovering from a panic, and logging it, to the peer.
func (d *Dispatcher) guardedListener(abandon context.CancelCauseFunc) peer.Handler {
	if d.Listener == nil {
		return nil
	}
	return func(ctx context.Context, req *peer.Request) (any, error) {
		returned := false
		defer func() {
			if !returned {
				abandon(errListener)
			}
		}()
		result, err := d.Listener(ctx, req)
		returned = true
		return result, err
	}
}
