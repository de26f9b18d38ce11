package suite

import (
	"bytes"
	"cmp"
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
	vital   bool // any other reply breaks the promise, even in a guarantee

	// From an outside subject:
	fairText string
	fair     test // these are right too
	style    test // these differ only in style, and fail no requirement
}

// A test picks out some replies. A nil one picks none.
type test func(reply) bool

func (t test) picks(r reply) bool { return t != nil && t(r) }

func (t test) or(other test) test { return func(r reply) bool { return t.picks(r) || other.picks(r) } }

func (w want) judge(r reply, outside bool) severity {
	switch {
	case w.accepts.picks(r), outside && w.fair.picks(r):
		return right
	case w.vital:
		return broken
	case outside && w.style.picks(r):
		return style
	}
	return wrong
}

func (w want) describe(outside bool) string {
	if outside {
		return cmp.Or(w.fairText, w.text)
	}
	return w.text
}

// orFair returns w with a looser form for outside subjects.
func (w want) orFair(text string, fair test) want {
	w.fairText, w.fair = text, fair
	return w
}

// orStyle returns w with the replies that, from an outside subject, differ only in style.
func (w want) orStyle(style test) want {
	w.style = style
	return w
}

func (w want) orRefused() want {
	return want{
		text: w.text + ", or a refusal", accepts: w.accepts.or(refused.accepts),
		fair: w.fair.or(refused.fair), style: refused.style,
	}
}

// anError is never data.late, by which this module's peer owns up that a strategy failed.
func anError(r reply) bool { return r.Error != nil && string(r.datum("late")) != "true" }

// anotherError is an error that does not claim to be the one that the handler gave.
func anotherError(r reply) bool { return anError(r) && r.Code != codeNotFound }

func internalError(r reply) bool { return r.failedWith(peer.CodeInternal) }

func emptyObject(r reply) bool { return sameResult(r, `{}`) }

// awkwardText is a string with a quote, NUL, U+2028 and an emoji.
func awkwardText(r reply) bool {
	var s string
	return json.Unmarshal(r.Result, &s) == nil &&
		strings.Contains(s, `"`) && strings.Contains(s, "\x00") && strings.Contains(s, "\u2028") &&
		strings.ContainsFunc(s, func(c rune) bool { return c > 0xffff })
}

// mended is a result with U+FFFD in it, escaped or not.
func mended(r reply) bool {
	return bytes.Contains(r.Result, []byte("\ufffd")) || bytes.Contains(bytes.ToLower(r.Result), []byte(`\ufffd`))
}

func stillOK(r reply) bool { return string(jsonscan.Lookup(r.Result, "ok")) == "true" }

var (
	anyReply  = want{text: "one valid reply", accepts: func(reply) bool { return true }}
	anyResult = want{text: "a result", accepts: func(r reply) bool { return r.Result != nil }}

	// held is what a staged case wants.
	held = want{text: "a report that it holds", accepts: func(r reply) bool { return r.report().Held }, vital: true}

	refused = want{
		text: "a refusal: error -32603 with data.details and no data.late",
		accepts: func(r reply) bool {
			return internalError(r) && r.datum("late") == nil && len(jsonscan.Text(r.datum("details"))) > 0
		},
		fairText: "a refusal: error -32603, not marked data.late",
		fair:     func(r reply) bool { return internalError(r) && anError(r) },
		style:    anotherError,
	}

	replyOrParseError = want{
		text:    "one valid reply: under its id, or error -32700 with id null",
		accepts: func(r reply) bool { return !jsonscan.IsNull(r.ID) || r.failedWith(peer.CodeParse) },
		fair:    code(peer.CodeInvalidRequest).accepts, // JSON-RPC's one other ground for a null id
	}
)

// result lets an outside subject add to the result's own _meta.
func result(value string) want {
	return want{
		text:    "the result " + show(value),
		accepts: func(r reply) bool { return string(r.Result) == value || sameJSON(r.Result, []byte(value)) },
		fair:    func(r reply) bool { return sameResult(r, value) },
	}
}

// stampedOrNot is result for a case in which any subject may add to _meta.
func stampedOrNot(value string) want {
	return want{text: "the result " + value + ", with any additions to its outermost _meta", accepts: result(value).fair}
}

func code(n int) want {
	return want{text: fmt.Sprint("error ", n), accepts: func(r reply) bool { return r.failedWith(n) }}
}

func failure(code int, data string) want {
	return want{
		text:    fmt.Sprintf("error %d with data %s", code, data),
		accepts: func(r reply) bool { return r.failedWith(code) && sameJSON(r.Data, []byte(data)) },
	}
}

// ordinaryError is -32603 with data. An outside subject may give any code, and
// put the error's text, known by some words of it, anywhere.
func ordinaryError(data string, words ...string) want {
	hasText := func(r reply) bool {
		return anError(r) && !slices.ContainsFunc(words, func(word string) bool { return !bytes.Contains(r.Error, []byte(word)) })
	}
	return failure(peer.CodeInternal, data).orFair("an error with the handler's text, in message or in data", hasText).orStyle(anError)
}

func sameJSON(a, b []byte) bool { return jsondiff.Compare("", b, a) == nil }

// sameResult overlooks additions to the result's own _meta.
func sameResult(r reply, value string) bool {
	return jsondiff.Compare("", []byte(value), r.Result, jsondiff.AllowAddedMeta) == nil
}
