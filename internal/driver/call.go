package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// FirstID is below the ids of the driver's own requests. Raw frames should keep under it.
const FirstID = 900_000_000

// Call makes one request over stdio, and decodes its result into the value that
// result points to, unless that is nil. Params that are a [json.RawMessage] are
// sent unexamined. An error reply is wrapped as a [*peer.Error].
func (p *Process) Call(ctx context.Context, method string, params, result any) error {
	encoded, ok := params.(json.RawMessage)
	if !ok {
		var err error
		if encoded, err = codec.Std().Append(nil, params); err != nil {
			return err
		}
	}
	return p.stdio.call(ctx, method, encoded, result)
}

// Request returns the frame of a request.
func Request(id int, method string, params []byte) []byte {
	frame := make([]byte, 0, len(params)+len(method)+64)
	frame = fmt.Appendf(frame, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":`, id, method)
	return append(append(frame, params...), '}')
}

func (l *Link) call(ctx context.Context, method string, params []byte, result any) error {
	l.process.lastID++
	id := FirstID + l.process.lastID

	err := l.Send(ctx, Request(id, method, params))
	if err == nil {
		err = l.awaitResult(ctx, peer.IntID(int64(id)), result)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (l *Link) awaitResult(ctx context.Context, id peer.ID, result any) error {
	for {
		frame, err := l.next(ctx)
		if err != nil {
			return err
		}
		switch m := (&peer.Message{Frame: frame}); {
		case m.Parse() != nil:
			if l.process.Noise == nil && len(bytes.TrimSpace(frame)) > 0 {
				l.process.Noise = bytes.Clone(frame)
			}
		case m.Method != "": // the subject's own business
		case l == l.process.stdio && l.process.initialize.answeredBy(m) && m.ID != id: // whatever it says
		case m.ID != id:
			return fmt.Errorf("got a reply with id %.40s while waiting for %s", m.ID, id)
		case m.Error != nil:
			return m.Error
		case result == nil:
			return nil
		default:
			return m.Body.Decode(codec.Std(), result)
		}
	}
}
