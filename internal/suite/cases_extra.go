package suite

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
)

// guarantees are where designs that all keep the promise still differ. Any
// answer to the question will do, but a valid reply must come.
var guarantees = []*testCase{
	{
		Name: "extra/hook-flaky",
		Why:  "Is a hook that succeeds once, then fails, answered without the last resort?",
		Handler: countedHook(func(calls int32) ([]byte, error) {
			if calls > 1 {
				return nil, errors.New("it worked the first time")
			}
			return []byte(`{"ok":true}`), nil
		}),
		Want: result(`{"ok":true}`).orRefused(),
	},
	{
		Name:    "extra/hook-once",
		Why:     "Is a hook with side effects run only once?",
		Handler: countedHook(func(calls int32) ([]byte, error) { return fmt.Appendf(nil, `{"calls":%d}`, calls), nil }),
		Want:    result(`{"calls":1}`),
	},
	{
		Name:  "extra/changed-after-check",
		Why:   "If the value changes between check and send, is what was checked what is sent?",
		Stage: changedAfterCheck,
	},
	{
		Name:  "extra/private-copy",
		Why:   "Over memory, can the receiver write to the result without touching the handler's?",
		Stage: privateCopy,
	},
	{
		Name:    "extra/separators",
		Why:     "Is U+2028 escaped, for readers that split lines on it?",
		Handler: returns(fileWith(object{"text": "one\u2028two"})),
		Want: want{
			text: `a result with U+2028 written as \u2028`,
			accepts: func(r reply) bool {
				return bytes.Contains(r.Result, []byte(`\u2028`)) && !bytes.ContainsRune(r.frame, '\u2028')
			},
		},
	},
	{
		Name: "extra/int64",
		Why:  "Do integers above 2^53 survive, in values and as ids?",
		Script: slices.Concat(
			echo("int64", `{"above":9007199254740993,"most":9223372036854775807,"least":-9223372036854775807}`),
			inTurn(withLargeID(`9007199254740993`), withLargeID(`9223372036854775806`)),
		),
		On:     ofBytes,
		Echoes: true,
	},
}

func withLargeID(id string) request {
	intact := func(r reply) bool { return string(r.ID) == id && r.Result != nil }
	return request{method: contract.MethodHello, id: id, mayLoseID: true, want: want{text: "a result with id " + id, accepts: intact}}
}

// notGuaranteed is a staged guarantee's answer of no. Any other error from one
// breaks the promise.
type notGuaranteed string

func (n notGuaranteed) Error() string { return string(n) }

// countedHook returns a new value for each request, whose hook is told how often it has run.
func countedHook(encode func(calls int32) ([]byte, error)) func() (any, error) {
	return func() (any, error) {
		var calls atomic.Int32
		return hooked{func() ([]byte, error) { return encode(calls.Add(1)) }}, nil
	}
}

func changedAfterCheck(s stage) error {
	value, strategy := object{"state": "checked"}, s.opts.Strategy
	s = s.serving(returns(value))
	s.opts.Strategy = strategyFunc(func(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
		defer func() { value["state"] = "changed" }()
		return strategy.Prepare(c, r)
	})
	s.onPipes = true
	var sent reply
	if err := s.expect(1, want{accepts: func(r reply) bool { sent = r; return true }}); err != nil {
		return err
	}
	if !sameJSON(sent.Result, []byte(`{"state":"checked"}`)) {
		return notGuaranteed("the change was sent: " + show(sent.frame))
	}
	return nil
}

func privateCopy(s stage) error {
	kept := fileWith(object{"owner": "handler"})
	return s.serving(returns(kept)).talk(func(client *peer.Conn) error {
		var received acp.ReadTextFileResponse
		if err := client.Call(s.ctx, "staged", nil, &received); err != nil {
			return err
		}
		if err := equal("the result", received, mustEncode(kept)); err != nil {
			return err
		}
		if received.Meta["owner"] = "receiver"; kept.Meta["owner"] != "handler" {
			return notGuaranteed("the receiver's write reached the handler's _meta")
		}
		return nil
	})
}
