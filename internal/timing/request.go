package timing

import (
	"bytes"
	"strconv"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/peer"
)

// FirstID is where the ids of timed requests start, so that all have the same
// width, and every right reply the same length.
const FirstID = 10_000_000

// GetRequest returns the frame that asks for a loaded payload.
func GetRequest(id int, key string) []byte {
	return driver.Request(id, contract.MethodGet, []byte(`{"key":"`+key+`"}`))
}

// ReplyID returns the id of a reply to a timed request, or 0 if it is no such
// reply. Where the id comes before the result, as is usual, the rest is not read.
func ReplyID(reply []byte) int {
	const member = `"id":`
	var text []byte
	if head, _, ok := bytes.Cut(reply[:min(len(reply), 64)], []byte(`,"result":`)); ok && bytes.Contains(head, []byte(member)) {
		_, text, _ = bytes.Cut(head, []byte(member))
		text, _, _ = bytes.Cut(text, []byte(","))
	} else if m := (peer.Message{Frame: reply}); m.Parse() == nil && m.Method == "" {
		text = []byte(m.ID.String())
	}
	id, _ := strconv.Atoi(string(bytes.TrimSpace(text)))
	return id
}
