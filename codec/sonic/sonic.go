// Package sonic is the codec of github.com/bytedance/sonic.
//
// sonic never calls MarshalJSONTo or AppendText. Where encoding/json would, the
// codec refuses the value, so as not to write what the type's own encoder hides.
package sonic

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/internal/adapter"
	"github.com/acp-bench/acp-bench/internal/hook"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// New returns the codec. It is [codec.Predictable]. It writes the entries of a
// map in no set order. See also [Native].
func New() codec.Codec { return sonicCodec }

// Native reports whether the codec runs sonic's own code. With a processor or Go
// release that it does not know, sonic falls back to encoding/json, and must not
// be timed under its own name.
func Native() bool { return sonic.APIKind == sonic.UseSonicJSON }

// safeDepth is the limit for maps, which take two of sonic's 4,096 stack slots
// where any other level takes one.
const safeDepth = 2047

// Unmarshal copies its input once and decoded strings refer to that copy, so
// CopyString would only copy them again.
var decoder = sonic.Config{ValidateString: true}.Froze()

var sonicCodec = adapter.New("sonic", safeDepth, decoder.Unmarshal, func(out *adapter.Output) adapter.EncodeFunc {
	var last reflect.Type // so that a run of one type costs only a comparison
	options := compactHooks
	return adapter.Guard(func(v any) error {
		if t := reflect.TypeOf(v); t != last {
			last, options = t, optionsFor(t)
		}
		return encode(&out.Bytes, v, options)
	}, "sonic", &miswritten)
})

// sonic calls neither of the new hooks. It writes a json.Number key, and a nil
// interface key, without quotes.
var miswritten = adapter.Search{Is: func(t reflect.Type) bool {
	return adapter.NewHook(t) != 0 || adapter.MissesHook(t) || adapter.Embeds(t) || t.Kind() == reflect.Map && !adapter.IsHook(t) &&
		(t.Key() == reflect.TypeFor[json.Number]() || t.Key().Kind() == reflect.Interface)
}}

// ValidateString is left out because the adapter does the same for the new bytes
// alone. NoEncoderNewline is for the fallback.
const (
	checkHooks   = encoder.NoEncoderNewline
	compactHooks = checkHooks | encoder.CompactMarshaler
	trustHooks   = checkHooks | encoder.NoValidateJSONMarshaler
)

var jsonHooks = adapter.Search{Is: func(t reflect.Type) bool {
	return (hook.Of(t)|hook.Of(reflect.PointerTo(t)))&hook.JSON != 0
}}

// optionsFor picks the cheapest way to keep a hook's newlines and broken strings
// out of the output, which sonic's own check lets through.
//
// CompactMarshaler puts each hook's output through encoding/json, which takes 9
// to 60 times as long as sonic's default, but costs nothing where no hook runs.
// A scan of the finished output at most doubles the time, but would tax every
// value. So a type that shows a hook gets the scan, and any other gets the
// option, for the hooks that its interfaces may hold.
func optionsFor(t reflect.Type) encoder.Options {
	switch {
	case jsonHooks.In(t) == nil:
		return compactHooks
	case hook.Of(t)&hook.JSON != 0:
		return trustHooks // the scan sees the hook's output and nothing else
	}
	return checkHooks // only sonic can see that "1,2" in an array came from one hook
}

func encode(buf *[]byte, v any, options encoder.Options) (err error) {
	dst := *buf
	if cap(dst) == 0 { // one copy from the library's pool is quicker than growing from nothing
		*buf, err = encoder.Encode(v, options)
	} else {
		err = encoder.EncodeInto(buf, v, options)
	}
	switch {
	case options == compactHooks:
		return err
	case isSyntaxError(err), err == nil && options == checkHooks && mayJoinHooks((*buf)[len(dst):]):
		// That error quotes the value, and is also given for valid JSON that
		// is more than 4,096 levels deep. The slow way has none of these
		// faults, but runs the hooks a second time.
		*buf = adapter.KeepGrowth(dst, *buf)
		return encoder.EncodeInto(buf, v, compactHooks)
	case err != nil:
		return err
	}
	text := (*buf)[len(dst):]
	var ok bool
	if *buf, ok = jsonscan.AppendCompact((*buf)[:len(dst)], text); !ok {
		return jsonscan.Check(text)
	}
	return nil
}

// mayJoinHooks reports whether text could be valid only because two hooks each left
// a string unclosed. sonic's check passes such a string if it is whole blocks of 32
// bytes. The second one's quote then ends the first, so it comes right after a
// separator, and is followed by a block that can stand outside any string.
func mayJoinHooks(text []byte) bool {
	const block, space = 32, " \t\r\n"
	for ; len(text) > block+1; text = text[block:] {
		// Such a quote is the last in its block, since none follows for that long.
		i := 1 + bytes.LastIndexByte(text[1:][:block], '"')
		if i == 0 || i+block >= len(text) || bytes.IndexByte(text[i+1:][:block], '"') >= 0 {
			continue
		}
		if strings.IndexByte(",:["+space, text[i-1]) >= 0 &&
			len(bytes.TrimLeft(text[i+1:][:block], ",:[]{}+-.0123456789Etruefalsn"+space)) == 0 {
			return true
		}
	}
	return false
}

// isSyntaxError looks at the type first, so as to run no Error method of a user's.
func isSyntaxError(err error) bool {
	return reflect.TypeOf(err) == reflect.TypeOf(io.EOF) && strings.HasPrefix(err.Error(), "invalid Marshaler output")
}
