package traffic

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// Names that stand in a method's place.
const (
	Unknown = "(unknown)" // neither a request nor the reply's members gave one
	Other   = "(other)"   // any after the first maxMethods
)

const maxMethods = 256

// A tally counts messages in constant memory.
type tally struct {
	methods                 map[string]*Method
	requests, notifications int
	inferred, unpaired      int
	// sum adds up the results' hashes, so that the order of files is no part of it.
	sum [sha256.Size / 8]uint64

	reservoir *reservoir // nil if no content is to be kept
}

func (t *tally) call(m *message) {
	if m.kind == request {
		t.requests++
	} else {
		t.notifications++
	}
}

// reply counts a reply to a request for method, which is "" if none was found.
func (t *tally) reply(m *message, shape outline, method string) {
	if method = cmp.Or(m.method, method); method == "" && shape.guess != "" {
		method = shape.guess
		t.inferred++
	} else if method == "" {
		method = Unknown
		t.unpaired++
	}
	body := compact(m.body)
	method = t.count(method, m.kind, len(body))
	if m.kind != result {
		return
	}
	hash := sha256.Sum256(body)
	hash = sha256.Sum256(append(hash[:], method...))
	for i := range t.sum {
		t.sum[i] += binary.BigEndian.Uint64(hash[8*i:])
	}
	if t.reservoir != nil {
		t.reservoir.offer(method, body)
	}
}

// count returns the name that it counted the reply under.
func (t *tally) count(method string, k kind, size int) string {
	if t.methods[method] == nil && len(t.methods) >= maxMethods {
		method = Other
	}
	row := t.methods[method]
	if row == nil {
		row = &Method{Method: method}
		t.methods[method] = row
	}
	row.Responses++
	if k == failure {
		row.Errors++
	}
	row.Bytes += int64(size)
	row.Largest = max(row.Largest, size)
	return method
}

func (t *tally) digest() string {
	lanes, _ := binary.Append(nil, binary.BigEndian, t.sum) // an array of integers always encodes
	hash := sha256.Sum256(lanes)
	return hex.EncodeToString(hash[:8])
}
