package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsondiff"
	"github.com/acp-bench/acp-bench/peer"
)

// A want says which valid replies are right.
type want struct {
	text    string
	accepts test
	outside *want // what will do from an outside subject, if that is less
	vital   bool  // any other reply is a breach, even for a guarantee

	// Of the replies that it does not accept from an outside subject:
	tolerates test // these pass all the same
	style     test // these differ only in style, and fail no requirement
}

// A test picks out some replies. A nil one picks none.
type test func(*reply) bool

func (t test) picks(r *reply) bool { return t != nil && t(r) }

func (t test) or(other test) test { return func(r *reply) bool { return t.picks(r) || other.picks(r) } }

// orOutside returns w with a looser form for outside subjects.
func (w want) orOutside(loose want) want {
	w.outside = &loose
	return w
}

// orStyle returns w with more replies that, from an outside subject, differ only in style.
func (w want) orStyle(style test) want {
	loose := w.of(true)
	loose.style = loose.style.or(style)
	return w.orOutside(loose)
}

func (w want) of(outside bool) want {
	if outside && w.outside != nil {
		return *w.outside
	}
	return w
}

func either(a, b want) want {
	or := func(a, b want) want {
		return want{
			text:    a.text + ", or " + b.text,
			accepts: a.accepts.or(b.accepts), tolerates: a.tolerates.or(b.tolerates), style: a.style.or(b.style),
		}
	}
	return or(a, b).orOutside(or(a.of(true), b.of(true)))
}

// anError is never data.late, by which this module's peer owns up that a strategy failed.
func anError(r *reply) bool { return r.failure != nil && !r.isLate() }

// anotherError is an error that does not claim to be the one that the handler gave.
func anotherError(r *reply) bool { return anError(r) && r.failure.code != codeNotFound }

func emptyObject(r *reply) bool { return sameResult(r, []byte(`{}`)) }

var (
	anyReply  = want{text: "one valid reply", accepts: func(*reply) bool { return true }}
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
		style:   anotherError,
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
	exact := want{text: "the result " + show(value), accepts: func(r *reply) bool { return sameJSON(r.result, value) }}
	loose := exact
	loose.tolerates = func(r *reply) bool { return sameResult(r, value) }
	return exact.orOutside(loose)
}

// stampedOrNot is result for a case in which any subject may add to _meta.
func stampedOrNot(value string) want {
	return want{
		text:    "the result " + value + ", with any additions to its outermost _meta",
		accepts: func(r *reply) bool { return sameResult(r, []byte(value)) },
	}
}

func resultHolding(c rune) want {
	return want{
		text: fmt.Sprintf("a result that holds %U", c),
		accepts: func(r *reply) bool {
			return bytes.ContainsRune(r.result, c) || bytes.Contains(bytes.ToLower(r.result), fmt.Appendf(nil, `\u%04x`, c))
		},
	}
}

func resultWithMember(name, value string) want {
	return want{
		text: fmt.Sprintf("a result with %q:%s", name, value),
		accepts: func(r *reply) bool {
			return r.result != nil && sameJSON(jsonscan.Lookup(r.result, name), []byte(value))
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

// ordinaryError is -32603 with data. An outside subject may give any code, and
// put the error's text, known by some words of it, anywhere.
func ordinaryError(data string, words ...string) want {
	return failure(peer.CodeInternal, data).orOutside(want{
		text: "an error with the handler's text, in message or in data",
		accepts: func(r *reply) bool {
			return anError(r) && !slices.ContainsFunc(words, func(word string) bool { return !bytes.Contains(r.frame, []byte(word)) })
		},
		style: anError,
	})
}

func sameJSON(a, b []byte) bool { return jsondiff.Compare("", b, a) == nil }

// sameResult overlooks additions to the result's own _meta.
func sameResult(r *reply, value []byte) bool {
	return jsondiff.Compare("", value, r.result, jsondiff.AllowAddedMeta) == nil
}
