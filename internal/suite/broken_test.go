package suite_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/suite"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/single"
	"github.com/acp-bench/acp-bench/subject"
	"github.com/acp-bench/acp-bench/transport"
)

type strategy func(codec.Codec, *peer.Response) (peer.Outgoing, error)

func (s strategy) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) { return s(c, r) }

// A mistake is a contender with one thing wrong: its strategy, or a part of its peer.
type mistake struct {
	strategy strategy
	write    func(t peer.Transport, m *peer.Message) error // in place of the transport's
	options  func(*peer.Options)                           // on each connection of a stage
	setup    func()

	caught map[string]string // by these cases, with details that match
	spares []string          // and not by these
}

var mistakes = map[string]mistake{
	"no check": {
		strategy: func(_ codec.Codec, r *peer.Response) (peer.Outgoing, error) { return r.Value(), nil },
		caught: map[string]string{
			"result/opaque": `"late":true`, "result/cycle": `"late":true`, "typed/extended": `"late":true`,
			"error/opaque-data": `"late":true`, "stamp/opaque": `"late":true`,
		},
	},
	"a check more lenient than the codec": {
		strategy: func(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
			_, err := json.Marshal(r.Result)
			if errors.As(err, new(*json.UnsupportedValueError)) {
				return r.Value(), nil // it takes every float for a number
			}
			return r.Encode(c)
		},
		caught: map[string]string{"result/nan": `"late":true`, "typed/nan": `"late":true`},
		spares: []string{"result/opaque"},
	},
	"coercion to text": {
		strategy: func(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
			if _, err := c.Append(nil, r.Result); err != nil {
				r.Result = fmt.Sprint(r.Result)
			}
			return r.Encode(c)
		},
		caught: map[string]string{
			"result/opaque": `came: .*"result":"map\[value:0x`, "result/nan": `"result":"map\[value:NaN`,
		},
		spares: []string{"error/opaque-data"},
	},
	"error data dropped": {
		strategy: func(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
			out, err := r.Encode(c)
			if err != nil && r.Error != nil {
				r.Error = &peer.Error{Code: r.Error.Code, Message: r.Error.Message}
				return r.Encode(c)
			}
			return out, err
		},
		caught: map[string]string{"error/opaque-data": `came: .*-32002`, "error/invalid-raw-data": `came: .*-32002`},
		spares: []string{"error/data"},
	},
	"a buffer pooled too soon": {
		strategy: func(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
			if m, _ := r.Result.(map[string]any); m["text"] == nil {
				runtime.GC() // twice empties the pool, so that other cases are spared
				runtime.GC()
				return r.Encode(c)
			}
			out, err := r.Encode(c)
			out.Discard()
			return out, err
		},
		caught: map[string]string{"send/aliasing": `while the transport held it`},
	},
	"a crash": {
		strategy: func(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
			out, err := r.Encode(c)
			if err != nil && r.Error != nil {
				go panic("cannot encode the data")
				select {}
			}
			return out, err
		},
		caught: map[string]string{"error/opaque-data": `came: the subject exited.*exit status 2.*stderr: panic: cannot encode the data`},
		spares: []string{"error/data", "error/plain"},
	},
	"two replies": {
		write: func(t peer.Transport, m *peer.Message) error {
			if m.Error != nil && m.Error.Code == -32002 {
				again := *m
				_ = t.Write(&again)
			}
			return t.Write(m)
		},
		caught: map[string]string{"error/data": `a second reply`},
		spares: []string{"error/plain"},
	},
	"a send failure mapped to -32603": {
		write: func(t peer.Transport, m *peer.Message) error {
			id, err := m.ID, t.Write(m)
			if err != nil {
				return new(peer.Options).Respond(t, id, nil, &peer.Error{Code: peer.CodeInternal})
			}
			return nil
		},
		caught: map[string]string{"send/fails": `2 attempts to reply`},
	},
	"a send failure hidden from the owner": {
		write: func(t peer.Transport, m *peer.Message) error {
			if t.Write(m) != nil {
				return errors.New("write failed")
			}
			return nil
		},
		caught: map[string]string{"send/fails": `told "write failed"`},
	},
	"error text taken twice": {
		options: afterHandler(func(o *peer.Options, result any, err error) any {
			if err != nil && o.Logger != nil {
				o.Logger.Error("failed", "cause", err.Error())
			}
			return result
		}),
		caught: map[string]string{"error/printed-once": `taken 2 times`},
	},
	"the cause not logged": {
		options: func(o *peer.Options) { o.Logger = slog.New(slog.DiscardHandler) },
		caught:  map[string]string{"error/printed-once": `a log without the cause`},
	},
	"a stamp written in place": {
		options: afterHandler(func(o *peer.Options, result any, _ error) any {
			if m, ok := result.(map[string]any); ok && o.Stamp != nil {
				m["_meta"] = map[string]any{o.Stamp.Key: o.Stamp.Value}
			}
			return result
		}),
		caught: map[string]string{
			"stamp/shared": `handler's own map.* changed`, "stamp/retained": `handler's own map.* changed`,
			"stamp/odd-meta": `in place of the result {"_meta":"text"}`,
		},
		spares: []string{"stamp/opaque"},
	},
	"a stamp written into a typed result's _meta": {
		options: afterHandler(func(o *peer.Options, result any, _ error) any {
			if file, ok := result.(*acp.ReadTextFileResponse); ok && o.Stamp != nil && file.Meta != nil {
				file.Meta[o.Stamp.Key] = o.Stamp.Value
			}
			return result
		}),
		caught: map[string]string{"stamp/retained": `handler's own \*acp.ReadTextFileResponse changed`},
		spares: []string{"stamp/shared"},
	},
	"a log that drops what it cannot encode": {
		setup: func() {
			*suite.Logged = func(t peer.Transport, w io.Writer) peer.Transport {
				return transport.Logged(t, messagesOnly{w})
			}
		},
		caught: map[string]string{"log/unencodable": `does not describe the reply`},
	},
	"a log whose failure is the connection's": {
		setup: func() {
			*suite.Logged = func(t peer.Transport, w io.Writer) peer.Transport {
				return rewired{transport.Logged(t, w), func(t peer.Transport, m *peer.Message) error {
					if _, err := w.Write(nil); err != nil {
						return err
					}
					return t.Write(m)
				}}
			}
		},
		caught: map[string]string{"log/unencodable": `with a broken log`},
	},
	"a listener's panic swallowed": {
		setup: func() {
			*suite.Dispatch = func(d *transport.Dispatcher, ctx context.Context, method string, params, result any) error {
				deaf := *d
				deaf.Listener = nil
				return deaf.Call(ctx, method, params, result)
			}
		},
		caught: map[string]string{"dispatch/guard": `succeeded although its listener panicked`},
		spares: []string{"stamp/shared"},
	},
	"no reply to a guarantee": {
		write: func(t peer.Transport, m *peer.Message) error {
			if bytes.Contains(m.Frame, []byte(`"state"`)) || bytes.Contains(m.Frame, []byte(`"calls"`)) {
				return io.ErrClosedPipe
			}
			return t.Write(m)
		},
		caught: map[string]string{"extra/hook-once": `exited`, "extra/changed-after-check": `closed pipe`},
		spares: []string{"extra/separators"},
	},
	"a bad exit": {
		caught: map[string]string{"subject/stop": `exit status 1.*stderr: a goroutine was left`},
	},
}

func afterHandler(then func(o *peer.Options, result any, err error) any) func(*peer.Options) {
	return func(o *peer.Options) {
		handler := o.Handler
		o.Handler = func(ctx context.Context, req *peer.Request) (any, error) {
			result, err := handler(ctx, req)
			return then(o, result, err), err
		}
	}
}

type rewired struct {
	peer.Transport
	write func(peer.Transport, *peer.Message) error
}

func (r rewired) Write(m *peer.Message) error {
	if r.write == nil {
		return r.Transport.Write(m)
	}
	return r.write(r.Transport, m)
}

type messagesOnly struct{ io.Writer }

func (w messagesOnly) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(`"description"`)) {
		return len(p), nil
	}
	return w.Writer.Write(p)
}

func serveBroken(name string) error {
	m := mistakes[name]
	cfg := subject.Config{Name: name, Strategy: single.Strategy{}}
	if m.strategy != nil {
		cfg.Strategy = m.strategy
	}
	if m.setup != nil {
		m.setup()
	}
	*suite.Connect = func(t peer.Transport, opts peer.Options) *peer.Conn {
		if m.options != nil {
			m.options(&opts)
		}
		return peer.New(rewired{t, m.write}, opts)
	}
	err := subject.Serve(context.Background(), rewired{transport.Stream(os.Stdin, os.Stdout), m.write}, cfg)
	if name == "a bad exit" {
		return errors.New("a goroutine was left")
	}
	return err
}

func TestMistakesAreCaught(t *testing.T) {
	for name, m := range mistakes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			names := slices.Concat(slices.Collect(maps.Keys(m.caught)), m.spares, []string{"result/plain", "wire/unknown-method"})
			requireFailures(t, m.caught, checkOnly(t, child(t, "broken", name), matrix.Stdio, 0, names...))
		})
	}
}

func TestMistakesAreCaughtOnOtherTransports(t *testing.T) {
	for _, c := range []struct {
		mistake, caught string
		on              matrix.Path
	}{
		{"no check", "result/opaque", matrix.WS},
		{"no check", "result/opaque", matrix.HTTP},
		{"no check", "result/opaque", matrix.Memory},
		{"no check", "error/opaque-data", matrix.Memory},
		{"two replies", "error/data", matrix.Memory},
		{"a crash", "error/opaque-data", matrix.WS},
		{"a crash", "error/opaque-data", matrix.HTTP},
		{"a crash", "error/opaque-data", matrix.Memory},
	} {
		t.Run(fmt.Sprint(c.mistake, " on ", c.on), func(t *testing.T) {
			t.Parallel()
			findings := checkOnly(t, child(t, "broken", c.mistake), c.on, 0, c.caught, "error/plain")
			requireFailures(t, map[string]string{c.caught: mistakes[c.mistake].caught[c.caught]}, findings)
		})
	}
}

func TestStagedCasesRunOnceAndFailEverywhere(t *testing.T) {
	t.Parallel()
	findings := checkAll(t, child(t, "broken", "a listener's panic swallowed"), matrix.WS, matrix.Memory)
	where := map[string][]string{}
	for _, f := range findings {
		where[f.Case] = append(where[f.Case], fmt.Sprint(f.Status, " on ", f.Transport))
	}
	require.Equal(t, []string{"fail on ws", "fail on memory"}, where["dispatch/guard"])
	require.Equal(t, []string{"pass on ws"}, where["send/fails"])
	require.Equal(t, []string{"pass on ws"}, where["wire/ids"])
	require.Equal(t, []string{"pass on ws", "pass on memory"}, where["result/plain"])
	require.Empty(t, where["wire/blank"])
}
