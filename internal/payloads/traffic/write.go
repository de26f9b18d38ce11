package traffic

import (
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/render"
)

// Doc leaves out the warnings, which belong on stderr.
func (s *Summary) Doc() render.Doc {
	t := render.Table{Head: []string{"method", "responses", "errors", "bytes", "largest"}, Keys: 1}
	all := Method{Method: "total"}
	for _, m := range s.Methods {
		all.Responses += m.Responses
		all.Errors += m.Errors
		all.Bytes += m.Bytes
		all.Largest = max(all.Largest, m.Largest)
	}
	for _, m := range append(slices.Clip(s.Methods), all) {
		t.Add(m.Method, fmt.Sprint(m.Responses), fmt.Sprint(m.Errors), fmt.Sprint(m.Bytes), fmt.Sprint(m.Largest))
	}
	return render.Doc{t, render.Say("Also %s and %s, which are not timed. Digest %s.",
		render.Plural(s.Requests, "request"), render.Plural(s.Notifications, "notification"), s.Digest)}
}
