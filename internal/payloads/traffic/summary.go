package traffic

import (
	"cmp"
	"fmt"
	"maps"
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

	total   Method
	traffic record.Traffic // what a run keeps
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
	all := record.Traffic{
		Digest: t.resultSum.String(), CallsDigest: t.callSum.String(), Side: t.side.String(),
		Replies: t.totals[result].Volume, Requests: t.totals[request].Volume, Notifications: t.totals[notification].Volume,
	}
	s := &Summary{
		Methods: []Method{}, Calls: []Call{}, Skipped: []Skip{},
		Requests: all.Requests.Messages, Notifications: all.Notifications.Messages,
		Digest: all.Digest, CallsDigest: all.CallsDigest, Side: all.Side,
		total: t.totals[result].replies(), traffic: all,
	}
	s.total.Method = "total"
	for _, r := range slices.SortedFunc(maps.Values(t.rows), mostBytesFirst) {
		if r.kind == result {
			s.Methods = append(s.Methods, r.replies())
		} else {
			s.Calls = append(s.Calls, Call{r.method, r.kind.String(), r.Messages, r.Bytes, r.largest})
		}
	}
	return s
}

func mostBytesFirst(a, b *row) int {
	return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.method, b.method), int(a.kind-b.kind))
}

// Doc leaves out the warnings, which belong on stderr.
func (s *Summary) Doc() render.Doc {
	replies := render.Table{Head: []string{"method", "responses", "errors", "bytes", "largest"}, Keys: 1}
	for _, m := range append(slices.Clip(s.Methods), s.total) {
		replies.Add(m.Method, fmt.Sprint(m.Responses), fmt.Sprint(m.Errors), fmt.Sprint(m.Bytes), fmt.Sprint(m.Largest))
	}
	calls := render.Table{Head: []string{"kind", "method", "messages", "bytes", "largest"}, Keys: 2}
	for _, c := range s.Calls {
		calls.Add(c.Kind, c.Method, fmt.Sprint(c.Messages), fmt.Sprint(c.Bytes), fmt.Sprint(c.Largest))
	}
	t := s.traffic
	return render.Doc{
		replies,
		render.Say("Also %s and %s. Digest %s.", render.Plural(s.Requests, "request"), render.Plural(s.Notifications, "notification"), s.Digest),
		calls,
		render.Say("Replies are %s of the bytes, notifications %s and requests %s.",
			render.Percent(t.Share(t.Replies)), render.Percent(t.Share(t.Notifications)), render.Percent(t.Share(t.Requests))),
	}
}
