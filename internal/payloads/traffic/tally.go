package traffic

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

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

	rows                map[rowKey]*row
	methods             [failure]int // how many rows each kind has
	resultSum, callSum  digest
	inferred, unpaired  int // replies with no request, whose members did or did not give a method
	shortened           int
	otherSide, unplaced int // messages left out: the other side's, and those of no known side
}

type rowKey struct {
	kind   kind // errors are counted with results
	method string
}

type row struct {
	record.Volume
	errors, largest int
}

func (t *tally) add(m *message) {
	if from := m.sender(); t.side != eitherSide && from == eitherSide {
		t.unplaced++
		return
	} else if t.side == -from && from != eitherSide {
		t.otherSide++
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
		t.rows[key] = new(row)
		t.methods[key.kind]++
	}
	r := t.rows[key]
	r.Add(1, int64(len(m.body)))
	r.largest = max(r.largest, len(m.body))

	switch m.hash = sha256.Sum256(m.body); m.kind {
	case failure:
		r.errors++
	case result:
		t.resultSum.add(m)
	default:
		t.callSum.add(m)
	}
	if m.shortened {
		t.shortened++
	} else {
		t.use(m)
	}
}

func (t *tally) warnings() (all []string) {
	warn := func(n int, before, noun, plural, after string) {
		if n > 0 {
			all = append(all, before+render.Plural(n, noun, plural)+after)
		}
	}
	warn(t.shortened, "the logger shortened ", "message", "messages", "; such messages count at the size logged, and are not timed")
	warn(t.inferred, "no request found for ", "result", "results", "; took the method from the members")
	warn(t.unpaired, "no request found for ", "reply", "replies", "; counted as "+Unknown)
	warn(t.unplaced, "left out ", "message", "messages", " that either side may have sent: "+whyUnplaced)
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
