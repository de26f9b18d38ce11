package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// FirstID is the lowest id of the driver's own requests. Raw frames should keep under it.
const FirstID = 900_000_000

// Call makes one request over stdio, and decodes its result into the value that
// result points to, unless that is nil. Params that are a [json.RawMessage] are
// sent unexamined. An error reply is wrapped as a [*peer.Error].
func (p *Process) Call(ctx context.Context, method string, params, result any) (err error) {
	encoded, ok := params.(json.RawMessage)
	if !ok {
		if encoded, err = codec.Std().Append(nil, params); err != nil {
			return err
		}
	}
	p.calls++
	id := FirstID + p.calls
	if err = p.stdio.Send(ctx, Request(id, method, encoded)); err == nil {
		err = p.stdio.await(ctx, peer.IntID(int64(id)), result)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

// Request returns the frame of a request.
func Request(id int, method string, params []byte) []byte {
	frame := make([]byte, 0, len(params)+len(method)+64)
	frame = fmt.Appendf(frame, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":`, id, method)
	return append(append(frame, params...), '}')
}

// await reads up to the reply with an id.
func (l *Link) await(ctx context.Context, id peer.ID, result any) error {
	p := l.process
	for {
		frame, err := l.next(ctx)
		if err != nil {
			return err
		}
		switch m := (&peer.Message{Frame: frame}); {
		case m.Parse() != nil:
			if p.Noise == nil && len(bytes.TrimSpace(frame)) > 0 {
				p.Noise = bytes.Clone(frame)
			}
		case m.Method != "": // the subject's own business
		case l == p.stdio && p.initializing && (m.ID == peer.IntID(FirstID) || m.ID.String() == "null"):
			// A subject that does not know initialize may leave the id out of its error.
			if p.initializing = false; id == peer.IntID(FirstID) {
				return nil
			}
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
