package traffic

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Names that stand in a method's place.
const (
	Unknown = "(unknown)" // neither a request nor the reply's members gave one
	Other   = "(other)"   // any after the first maxMethods; in a sample, any that is not ACP's
)

const maxMethods = 256 // of each kind of message

// A tally counts one side's messages, or both sides', in constant memory.
type tally struct {
	side Side
	use  func(*message)

	rows               map[rowKey]*row
	methods            [failure]int // how many rows each kind has
	totals             [failure]row // of each kind
	resultSum, callSum digest
	inferred, unpaired int // replies with no request, whose members did or did not give a method
	shortened          int
	leftOut            bool // some were not known to be the side's
	unplaced           int  // those of no known side
}

type rowKey struct {
	kind   kind // errors are counted with results
	method string
}

type row struct {
	rowKey
	record.Volume
	errors, largest int
}

func (r *row) count(m *message) {
	r.Add(1, int64(len(m.body)))
	if r.largest = max(r.largest, len(m.body)); m.kind == failure {
		r.errors++
	}
}

func (r *row) replies() Method { return Method{r.method, r.Messages, r.errors, r.Bytes, r.largest} }

func (t *tally) add(m *message) {
	if from := m.sender(); t.side != eitherSide && from != t.side {
		if from == eitherSide {
			t.unplaced++
		}
		t.leftOut = true
		return
	}
	if m.method == "" && m.guess != "" {
		t.inferred++
	} else if m.method == "" {
		t.unpaired++
	}
	m.method = cmp.Or(m.method, m.guess, Unknown)

	key := rowKey{min(m.kind, result), m.method}
	if t.rows[key] == nil && t.methods[key.kind] >= maxMethods {
		key.method = Other
	}
	if t.rows[key] == nil {
		t.rows[key] = &row{rowKey: key}
		t.methods[key.kind]++
	}
	t.rows[key].count(m)
	t.totals[key.kind].count(m)

	if m.hash = sha256.Sum256(m.body); m.kind == result {
		t.resultSum.add(m)
	} else if !m.isReply() {
		t.callSum.add(m)
	}
	if m.shortened {
		t.shortened++
	} else {
		t.use(m)
	}
}

func (t *tally) warnings() (all []string) {
	warn := func(format string, n int, noun string, irregular ...string) {
		if n > 0 {
			all = append(all, fmt.Sprintf(format, render.Plural(n, noun, irregular...)))
		}
	}
	warn("the logger shortened %s; such messages count at the size logged, and are not timed", t.shortened, "message")
	warn("no request found for %s; took the method from the members", t.inferred, "result")
	warn("no request found for %s; counted as "+Unknown, t.unpaired, "reply", "replies")
	warn("left out %s that either side may have sent: "+whyUnplaced, t.unplaced, "message")
	return all
}

// A digest is a sum of the hashes of messages, in which their order has no part.
type digest [sha256.Size / 8]uint64

func (d *digest) add(m *message) {
	hash := sha256.Sum256(append(m.hash[:], m.method...))
	for i := range d {
		d[i] += binary.BigEndian.Uint64(hash[8*i:])
	}
}

func (d *digest) String() string {
	sums, _ := binary.Append(nil, binary.BigEndian, *d) // an array of integers always encodes
	hash := sha256.Sum256(sums)
	return hex.EncodeToString(hash[:8])
}
