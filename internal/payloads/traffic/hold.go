package traffic

import (
	"fmt"
	"maps"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// A holder makes payloads of examples, and counts how that went for each method.
type holder map[string]*outcomes

type outcomes struct{ tried, untyped, altered int }

var forms = map[kind]contract.Form{result: contract.Plain, notification: contract.Notification, request: contract.Request}

// A set is those of a bin's examples that are held in one way.
type set struct {
	payloads []payloads.Payload
	length   int     // of them all
	part     float64 // of the bin's bytes
}

func (s *set) add(p payloads.Payload, part float64) {
	s.payloads, s.length, s.part = append(s.payloads, p), s.length+len(p.JSON), s.part+part
}

// sets holds each of a bin's examples in its method's type or, if that would
// change it, untyped. It returns a set for each way that was used.
func (h holder) sets(b *bin) []set {
	what := fmt.Sprintf("%ss of %s", b.kind, b.method)
	if h[what] == nil {
		h[what] = new(outcomes)
	}
	sent := 0
	for _, e := range b.examples {
		sent += e.times * len(e.body)
	}
	var typed, untyped set
	for _, e := range b.examples {
		h[what].tried++
		part := float64(e.times*len(e.body)) / float64(sent)
		bare := payloads.Payload{Form: forms[b.kind], JSON: e.body}
		named := bare
		named.Method = b.method
		switch {
		case named.Typed() && named.Survives():
			typed.add(named, part)
		case !bare.Survives():
			h[what].altered++
		case named.Typed():
			h[what].untyped++
			fallthrough
		default:
			untyped.add(bare, part)
		}
	}
	return lists.Filter([]set{typed, untyped}, func(s set) bool { return s.payloads != nil })
}

// warnings give no reason for a change, which would quote content.
func (h holder) warnings() (all []string) {
	for _, what := range slices.Sorted(maps.Keys(h)) {
		o := h[what]
		if o.untyped > 0 {
			all = append(all, fmt.Sprintf("timing %d of %d sampled %s untyped: ACP's type would drop or alter members", o.untyped, o.tried, what))
		}
		if o.altered > 0 {
			all = append(all, fmt.Sprintf("passed over %d of %d sampled %s: decoding would alter them", o.altered, o.tried, what))
		}
	}
	return all
}
