package traffic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Summary is what some files hold. Sizes are those of the params, result or
// error as compact JSON.
type Summary struct {
	Methods       []Method `json:"methods"` // most bytes first
	Requests      int      `json:"requests"`
	Notifications int      `json:"notifications"`
	Digest        string   `json:"digest"` // of the results and their methods
	Calls         []Call   `json:"calls"`  // most bytes first
	CallsDigest   string   `json:"calls_digest"`
	Side          string   `json:"side,omitempty"` // if only one's messages were taken
	Skipped       []Skip   `json:"skipped"`
	Warnings      []string `json:"warnings"` // Skipped among them, in words
}

// A Method counts the replies to one method.
type Method struct {
	Method    string `json:"method"`
	Responses int    `json:"responses"` // errors included
	Errors    int    `json:"errors"`
	Bytes     int64  `json:"bytes"`
	Largest   int    `json:"largest"`
}

// A Call counts the notifications, or the requests, of one method.
type Call struct {
	Method   string `json:"method"`
	Kind     string `json:"kind"`
	Messages int    `json:"messages"`
	Bytes    int64  `json:"bytes"`
	Largest  int    `json:"largest"`
}

func (t *tally) summary() *Summary {
	s := &Summary{
		Methods: []Method{}, Calls: []Call{}, Skipped: []Skip{},
		Digest: t.resultSum.String(), CallsDigest: t.callSum.String(), Side: t.side.String(),
	}
	for key, r := range t.rows {
		if key.kind == result {
			s.Methods = append(s.Methods, Method{key.method, r.Messages, r.errors, r.Bytes, r.largest})
		} else {
			s.Calls = append(s.Calls, Call{key.method, key.kind.String(), r.Messages, r.Bytes, r.largest})
		}
	}
	slices.SortFunc(s.Methods, func(a, b Method) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Method, b.Method))
	})
	slices.SortFunc(s.Calls, func(a, b Call) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Method, b.Method), cmp.Compare(a.Kind, b.Kind))
	})
	all := s.traffic()
	s.Requests, s.Notifications = all.Requests.Messages, all.Notifications.Messages
	return s
}

// traffic is what a run keeps of the summary.
func (s *Summary) traffic() record.Traffic {
	t := record.Traffic{Digest: s.Digest, CallsDigest: s.CallsDigest, Side: s.Side}
	for _, m := range s.Methods {
		t.Replies.Add(m.Responses, m.Bytes)
	}
	for _, c := range s.Calls {
		if c.Kind == request.String() {
			t.Requests.Add(c.Messages, c.Bytes)
		} else {
			t.Notifications.Add(c.Messages, c.Bytes)
		}
	}
	return t
}

// Doc leaves out the warnings, which belong on stderr.
func (s *Summary) Doc() render.Doc {
	replies := render.Table{Head: []string{"method", "responses", "errors", "bytes", "largest"}, Keys: 1}
	all := Method{Method: "total"}
	for _, m := range s.Methods {
		all.Responses += m.Responses
		all.Errors += m.Errors
		all.Bytes += m.Bytes
		all.Largest = max(all.Largest, m.Largest)
	}
	for _, m := range append(slices.Clip(s.Methods), all) {
		replies.Add(m.Method, fmt.Sprint(m.Responses), fmt.Sprint(m.Errors), fmt.Sprint(m.Bytes), fmt.Sprint(m.Largest))
	}
	calls := render.Table{Head: []string{"kind", "method", "messages", "bytes", "largest"}, Keys: 2}
	for _, c := range s.Calls {
		calls.Add(c.Kind, c.Method, fmt.Sprint(c.Messages), fmt.Sprint(c.Bytes), fmt.Sprint(c.Largest))
	}
	t := s.traffic()
	return render.Doc{
		replies,
		render.Say("Also %s and %s. Digest %s.", render.Plural(s.Requests, "request"), render.Plural(s.Notifications, "notification"), s.Digest),
		calls,
		render.Say("Replies are %s of the bytes, notifications %s and requests %s.",
			render.Percent(t.Share(t.Replies)), render.Percent(t.Share(t.Notifications)), render.Percent(t.Share(t.Requests))),
	}
}
