package traffic

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
)

// Names that stand in a method's place.
const (
	Unknown = "(unknown)" // neither a request nor the reply's members gave one
	Other   = "(other)"   // any after the first maxMethods; in a sample, any that is not ACP's
)

const maxMethods = 256

// A tally counts one side's messages, or both sides', in constant memory.
type tally struct {
	side      Side
	reservoir *reservoir // nil if no content is to be kept

	replies             map[string]*Method
	calls               map[Call]*Call // by kind and method alone
	resultSum, callSum  digest
	inferred, unpaired  int
	otherSide, unplaced int // messages left out: the other side's, and those of no known side
}

func newTally(side Side, keep *reservoir) *tally {
	return &tally{side: side, reservoir: keep, replies: make(map[string]*Method), calls: make(map[Call]*Call)}
}

// admits reports whether a message of a method is from the side that is counted.
func (t *tally) admits(m *message, method string) bool {
	switch from := m.sender(method); {
	case t.side == eitherSide, t.side == from:
		return true
	case from == eitherSide:
		t.unplaced++
	default:
		t.otherSide++
	}
	return false
}

func (t *tally) call(m *message) {
	if !t.admits(m, m.method) {
		return
	}
	body := compact(m.body)
	key := Call{Kind: m.kind.String(), Method: m.method}
	if t.calls[key] == nil && len(t.calls) >= maxMethods {
		key.Method = Other
	}
	if t.calls[key] == nil {
		t.calls[key] = new(key)
	}
	row := t.calls[key]
	row.Messages++
	row.Bytes += int64(len(body))
	row.Largest = max(row.Largest, len(body))
	t.keep(&t.callSum, m.kind, m.method, body)
}

// reply counts a reply to a request for method, which is "" if none was found.
func (t *tally) reply(m *message, shape outline, method string) {
	paired := cmp.Or(m.method, method)
	method = cmp.Or(paired, shape.guess, Unknown)
	body := compact(m.body)
	if !t.count(m, method, len(body)) {
		return
	}
	if paired == "" && shape.guess != "" {
		t.inferred++
	} else if paired == "" {
		t.unpaired++
	}
	if m.kind == result {
		t.keep(&t.resultSum, result, method, body)
	}
}

// count enters a reply in its method's row, and reports whether it was admitted.
func (t *tally) count(m *message, method string, size int) bool {
	if !t.admits(m, method) {
		return false
	}
	if t.replies[method] == nil && len(t.replies) >= maxMethods {
		method = Other
	}
	if t.replies[method] == nil {
		t.replies[method] = &Method{Method: method}
	}
	row := t.replies[method]
	row.Responses++
	if m.kind == failure {
		row.Errors++
	}
	row.Bytes += int64(size)
	row.Largest = max(row.Largest, size)
	return true
}

func (t *tally) keep(sum *digest, k kind, method string, body []byte) {
	hash := sha256.Sum256(body)
	sum.add(digestOf(sha256.Sum256(append(hash[:], method...))))
	if t.reservoir != nil {
		t.reservoir.offer(k, method, body, digestOf(hash))
	}
}

// A digest is a hash, or a sum of them, in which their order has no part.
type digest [sha256.Size / 8]uint64

func digestOf(hash [sha256.Size]byte) (d digest) {
	for i := range d {
		d[i] = binary.BigEndian.Uint64(hash[8*i:])
	}
	return d
}

func (d *digest) add(other digest) {
	for i := range d {
		d[i] += other[i]
	}
}

// rank places d in an order that is random, and another for each seed.
func (d digest) rank(seed uint64) uint64 { return rand.NewPCG(d[0]^seed, d[1]).Uint64() }

func (d digest) String() string {
	lanes, _ := binary.Append(nil, binary.BigEndian, d) // an array of integers always encodes
	hash := sha256.Sum256(lanes)
	return hex.EncodeToString(hash[:8])
}
