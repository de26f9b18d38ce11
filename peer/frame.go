package peer

import (
	"encoding/json"
	"strconv"

	"github.com/acp-bench/acp-bench/codec"
)

// The envelope is written around the codec's output in place, so that the
// payload is neither copied nor scanned again.

func (f *buffer) open(id ID) {
	f.b = append(f.b, `{"jsonrpc":"2.0"`...)
	if !id.IsZero() {
		f.b = append(append(f.b, `,"id":`...), id.text...)
	}
}

// close leaves room for the transport's line ending.
func (f *buffer) close(brackets string) {
	f.b = append(append(f.b, brackets...), '\n')
	f.b = f.b[:len(f.b)-1]
}

func (f *buffer) appendBody(c codec.Codec, member string, v any) (err error) {
	f.b = append(f.b, member...)
	f.start = len(f.b)
	f.b, err = c.Append(f.b, v)
	f.end = len(f.b)
	return err
}

// appendString needs no codec, so that a refusal can be framed when the codec is at fault.
func (f *buffer) appendString(member, s string) {
	f.b = append(f.b, member...)
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(s) // a string always encodes
			f.b = append(f.b, quoted...)
			return
		}
	}
	f.b = append(append(append(f.b, '"'), s...), '"')
}

func (f *buffer) openError(e *Error) {
	f.b = strconv.AppendInt(append(f.b, `,"error":{"code":`...), int64(e.Code), 10)
	f.appendString(`,"message":`, e.Message)
}

func (f *buffer) frameResponse(c codec.Codec, r *Response) (err error) {
	f.open(r.ID.orNull())
	if r.Error == nil {
		err = f.appendBody(c, `,"result":`, r.Result)
		f.close("}")
		return err
	}
	f.openError(r.Error)
	if r.Error.Data != nil {
		err = f.appendBody(c, `,"data":`, r.Error.Data)
	}
	f.close("}}")
	return err
}

// frameOwnError frames an error made by newError, whose data is known to be good.
func (f *buffer) frameOwnError(id ID, e *Error) {
	f.open(id.orNull())
	f.openError(e)
	f.b = append(append(f.b, `,"data":`...), e.Data.(json.RawMessage)...)
	f.close("}}")
}

func (f *buffer) frameRequest(c codec.Codec, id ID, method string, params any) (err error) {
	f.open(id)
	f.appendString(`,"method":`, method)
	if params != nil {
		err = f.appendBody(c, `,"params":`, params)
	}
	f.close("}")
	return err
}
