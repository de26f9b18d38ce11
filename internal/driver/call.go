package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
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
	if err = p.Stdio.Send(ctx, Request(id, method, encoded)); err == nil {
		err = p.Stdio.await(ctx, id, result)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

// Request returns the frame of a request. Params that are null are left out.
func Request(id int, method string, params []byte) []byte {
	head := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q`, id, method)
	if jsonscan.IsNull(params) {
		return append(head, '}')
	}
	return slices.Concat(head, []byte(`,"params":`), params, []byte("}"))
}

// IsReply reports whether the error of a call is the subject's own answer.
func IsReply(err error) bool { return errors.As(err, new(*peer.Error)) }

// await reads up to the reply with an id.
func (l *Link) await(ctx context.Context, id int, result any) error {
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
		case l.initializing && (m.ID == peer.IntID(FirstID) || m.ID.String() == "null"):
			// A subject that does not know initialize may leave the id out of its error.
			if l.initializing = false; id == FirstID {
				return nil
			}
		case m.ID != peer.IntID(int64(id)):
			return fmt.Errorf("got a reply with id %.40s while waiting for %d", m.ID, id)
		case m.Error != nil:
			return m.Error
		case result == nil:
			return nil
		default:
			return m.Body.Decode(codec.Std(), result)
		}
	}
}
