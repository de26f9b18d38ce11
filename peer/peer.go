// Package peer is a bidirectional JSON-RPC 2.0 connection with one promise:
// every request gets exactly one valid reply, with its id unchanged, and the
// next request is still answered.
//
// How it finds out that a handler's result has no JSON form is up to its
// [Strategy]; what carries the messages is up to its [Transport].
package peer

import (
	"context"
	"log/slog"

	"github.com/acp-bench/acp-bench/codec"
)

// MaxFrame is the length of the longest message, in bytes.
const MaxFrame = 64 << 20

const (
	messageOverhead = 256 // counted on top of a message's length, so that tiny ones are bounded too
	maxIdleWorkers  = 4
)

// The notifications that the peer handles itself, ahead of any queue.
const (
	cancelMethod = "$/cancel_request" // withdraws a request
	pauseMethod  = "_acp-bench/pause" // asks that notifications be held back for gracePeriod
	jamMethod    = "_acp-bench/jam"   // says that callbacks have waited for room in vain
)

// A Handler answers a request, or acts on a notification.
//
// Notifications are handled one at a time and in order. Requests are handled
// concurrently, each once the notifications that came before it are handled, or
// the handler of one is waiting in a call.
//
// A handler that calls the other side must pass on ctx, or a context derived
// from it: that is how such a call avoids waiting for the handler that made it,
// or for the room of the calls that are waiting for that handler.
//
// An [*Error] is sent as it is, and any other error as [CodeInternal]. Neither
// the result nor the error may change until the reply is sent or, on a
// transport that carries values, for as long as the caller uses it.
type Handler func(ctx context.Context, req *Request) (result any, err error)

// Options configure a connection. The zero value is ready to use.
type Options struct {
	// Handler serves the other side. If nil, no method is found.
	Handler Handler
	// Strategy checks responses. If nil, they are encoded once and those bytes sent.
	Strategy Strategy
	// Codec encodes and decodes. If nil, it is [codec.Std].
	Codec codec.Codec
	// Stamp, if not nil, is added to the _meta of every successful result.
	Stamp *Stamp
	// Logger learns why a response was refused, and of likely deadlocks.
	// If nil, it is [slog.Default].
	Logger *slog.Logger
}

func (o *Options) codec() codec.Codec {
	if o.Codec == nil {
		return codec.Std()
	}
	return o.Codec
}

func (o *Options) log(msg string, attrs ...slog.Attr) { o.logAt(slog.LevelError, msg, attrs...) }

// logAt survives a log handler that panics, which must not cost a reply.
func (o *Options) logAt(level slog.Level, msg string, attrs ...slog.Attr) {
	defer func() { _ = recover() }()
	logger := o.Logger
	if logger == nil {
		logger = slog.Default()
	}
	logger.LogAttrs(context.Background(), level, msg, attrs...)
}
