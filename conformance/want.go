package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/acp-bench/acp-bench/peer"
)

// A want says which valid replies are right.
type want struct {
	text    string
	accepts func(*reply) bool
	outside *want // what will do from an outside subject, if that is less
	vital   bool  // any other reply is a breach, even for a guarantee
}

// orOutside returns w with a looser form for outside subjects.
func (w want) orOutside(loose want) want {
	w.outside = &loose
	return w
}

func (w want) of(outside bool) want {
	if outside && w.outside != nil {
		return *w.outside
	}
	return w
}

func either(a, b want) want {
	or := func(a, b want) want {
		return want{text: a.text + ", or " + b.text, accepts: func(r *reply) bool { return a.accepts(r) || b.accepts(r) }}
	}
	return or(a, b).orOutside(or(a.of(true), b.of(true)))
}

var (
	anyResult = want{text: "a result", accepts: func(r *reply) bool { return r.result != nil }}

	refused = want{
		text: "a refusal: error -32603 with data.details and no data.late",
		accepts: func(r *reply) bool {
			var details string
			return r.failedWith(peer.CodeInternal) && r.datum("late") == nil &&
				json.Unmarshal(r.datum("details"), &details) == nil && details != ""
		},
	}.orOutside(want{
		text:    "a refusal: error -32603, not marked data.late",
		accepts: func(r *reply) bool { return r.failedWith(peer.CodeInternal) && !r.isLate() },
	})

	awkwardText = want{
		text: "a string with a quote, NUL, U+2028 and an emoji",
		accepts: func(r *reply) bool {
			var s string
			return json.Unmarshal(r.result, &s) == nil &&
				strings.Contains(s, `"`) && strings.Contains(s, "\x00") && strings.Contains(s, "\u2028") &&
				strings.ContainsFunc(s, func(c rune) bool { return c > 0xffff })
		},
	}
)

func result(value string) want { return resultBytes([]byte(value)) }

func resultBytes(value []byte) want {
	return want{text: "the result " + show(value), accepts: func(r *reply) bool { return sameJSON(r.result, value) }}
}

func resultHolding(c rune) want {
	return want{
		text: fmt.Sprintf("a result that holds %U", c),
		accepts: func(r *reply) bool {
			return bytes.ContainsRune(r.result, c) || bytes.Contains(bytes.ToLower(r.result), fmt.Appendf(nil, `\u%04x`, c))
		},
	}
}

func code(n int) want {
	return want{text: fmt.Sprintf("error %d", n), accepts: func(r *reply) bool { return r.failedWith(n) }}
}

func failure(code int, data string) want {
	return want{
		text:    fmt.Sprintf("error %d with data %s", code, data),
		accepts: func(r *reply) bool { return r.failedWith(code) && sameJSON(r.failure.data, []byte(data)) },
	}
}

// sameJSON decodes only if it must, which spares the largest replies.
func sameJSON(a, b []byte) bool {
	var x, y any
	return bytes.Equal(a, b) || json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
