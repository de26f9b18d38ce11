package suite

import (
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
)

// aliasCases show from the replies alone whether a peer writes to what a handler returns.
var aliasCases = []*testCase{
	{
		Name:    "alias/kept",
		Why:     "a handler may keep what it returns, and a stamp must not displace its _meta",
		Ground:  rightValue,
		Handler: returnsStamped(keptResult),
		Want:    stampedOrNot(keptJSON),
	},
	{
		Name:    "alias/kept-nested",
		Why:     "a stamp that is written into the handler's own object leaks into later replies",
		Ground:  rightValue,
		Handler: returnsStamped(object{"kept": keptResult}),
		Script: inTurn(
			asking("alias/kept", anyReply), // again, in case the subject has been restarted
			asking("alias/kept-nested", stampedOrNot(`{"kept":`+keptJSON+`}`)),
		),
	},
	{
		Name:   "alias/frozen",
		Why:    "a peer that writes to a result fails on one that is a constant",
		Ground: protocol,
		// The nearest that Go has: no field of a struct in an interface can be set.
		Handler: returnsStamped(*fileWith(nil)),
		Want:    anyResult,
	},
	{
		Name:    "alias/odd-meta",
		Why:     "a peer that adds to _meta fails on one that is not an object",
		Ground:  protocol,
		Handler: returnsStamped(object{"ok": true, "_meta": 7}),
		Want:    result(`{"ok":true,"_meta":7}`).orFair(`a result with "ok":true`, stillOK),
	},
}

const keptJSON = `{"ok":true,"_meta":{"mine":1}}`

var keptResult = object{"ok": true, "_meta": object{"mine": 1}}

// returnsStamped stamps as the peer would, since a subject's connection has no stamp.
func returnsStamped(v any) func() (any, error) {
	stamp := &peer.Stamp{Key: contract.StampKey, Value: "suite"}
	return func() (any, error) { return stamp.Apply(codec.Std(), v) }
}
