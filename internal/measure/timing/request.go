package timing

import (
	"bytes"
	"strconv"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/peer"
)

// Timed requests have ids of one width, so that every right reply with a payload
// has the same length.
const firstID, ids = 10_000_000, 90_000_000

var requests atomic.Int64

// getRequest returns a new request for a loaded payload.
func getRequest(key string) (id int, frame []byte) {
	id = firstID + int(requests.Add(1)%ids)
	return id, driver.Request(id, contract.MethodGet, []byte(`{"key":"`+key+`"}`))
}

// ReplyID returns the id of a reply to a timed request, or 0 if it is no such
// reply. Where the id comes before the result or error, as is usual, the rest is not read.
func ReplyID(reply []byte) int {
	m := peer.Message{Frame: reply}
	for _, member := range []string{`"result":`, `"error":`} {
		if i := bytes.Index(reply[:min(len(reply), 64)], []byte(member)); i >= 0 {
			head := peer.Message{Frame: append(reply[:i:i], `"result":0}`...)}
			if head.Parse() == nil && head.ID.String() != "null" {
				m = head
				break
			}
		}
	}
	if m.Parse() != nil || m.Method != "" {
		return 0
	}
	id, _ := strconv.Atoi(m.ID.String())
	return id
}
