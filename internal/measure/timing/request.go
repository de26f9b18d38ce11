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

// A Checker judges one subject's replies to a task. It examines the first in full,
// and any later one whose length differs, so that a subject cannot turn quick by
// turning wrong.
type Checker struct {
	Task   *Task
	length int // of the last reply that was found right
}

// Check says what is wrong with a reply, or returns nil.
func (c *Checker) Check(from *driver.Process, reply []byte) error {
	if c.length > 0 && len(reply) == c.length {
		return nil
	}
	err := c.Task.Verify(from, reply)
	if err == nil {
		c.length = len(reply)
	}
	return err
}
