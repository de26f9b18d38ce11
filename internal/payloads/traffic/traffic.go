// Package traffic reads recorded JSON-RPC traffic in the forms that people save
// it, pairs each reply with its method, and picks a sample to time. It streams,
// and no error, warning or summary quotes a log's content.
package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/render"
)

// A Summary is what some files hold.
type Summary struct {
	Methods       []Method `json:"methods"` // most bytes first
	Requests      int      `json:"requests"`
	Notifications int      `json:"notifications"`
	Digest        string   `json:"digest"` // of the results and their methods
	Skipped       []Skip   `json:"skipped"`
	Warnings      []string `json:"warnings"` // Skipped among them, in words
}

// A Method counts the replies to one method. Sizes are those of the result or
// error as compact JSON.
type Method struct {
	Method    string `json:"method"`
	Responses int    `json:"responses"` // errors included
	Errors    int    `json:"errors"`
	Bytes     int64  `json:"bytes"`
	Largest   int    `json:"largest"`
}

// Summarize reads files and folders of traffic. The name "-" stands for stdin.
func Summarize(ctx context.Context, files []string, stdin io.Reader) (*Summary, error) {
	defer limitMemory()()
	return read(ctx, files, stdin, nil)
}

// limitMemory has the collector work harder near a fixed size. Left alone, it
// would let garbage grow as large again as the buffers of the largest records.
func limitMemory() (restore func()) {
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, 240<<20))
	return func() { debug.SetMemoryLimit(before) }
}

func read(ctx context.Context, files []string, stdin io.Reader, keep *reservoir) (*Summary, error) {
	sources, err := findSources(files, stdin)
	if err != nil {
		return nil, err
	}
	for _, s := range sources {
		defer s.close()
		if err := s.survey(ctx); err != nil {
			return nil, err
		}
	}

	t := &tally{methods: make(map[string]*Method), reservoir: keep}
	warnings := pairAll(ctx, sources, t)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return summarize(files, sources, t, warnings)
}

// pairAll reads the files of one direction first, since any other may turn out
// to be the partner of one.
func pairAll(ctx context.Context, sources []*source, t *tally) (warnings []string) {
	unread := slices.Clone(sources)
	for {
		i := slices.IndexFunc(unread, func(s *source) bool { return s.oneWay })
		if i < 0 {
			break
		}
		s := unread[i]
		unread = slices.Delete(unread, i, i+1)
		if i = partner(s, unread); i >= 0 {
			pairAcross(s.messages(ctx), unread[i].messages(ctx), t)
			unread = slices.Delete(unread, i, i+1)
			continue
		}
		before := t.inferred + t.unpaired
		pairAcross(s.messages(ctx), func(func(*message) bool) {}, t)
		if t.inferred+t.unpaired > before {
			warnings = append(warnings, render.Text(s.name)+" holds one direction only; name the other direction's file with it")
		}
	}
	for _, s := range unread {
		pairWithin(s.messages(ctx), t)
	}
	return warnings
}

// maxWarnings keeps a folder of the wrong things from filling the screen.
const maxWarnings = 20

func summarize(files []string, sources []*source, t *tally, warnings []string) (*Summary, error) {
	sum := &Summary{Requests: t.requests, Notifications: t.notifications, Digest: t.digest(), Skipped: []Skip{}}
	for _, s := range sources {
		switch {
		case errors.Is(s.err, io.ErrUnexpectedEOF):
			warnings = append(warnings, render.Text(s.name)+" is compressed and cut short; read it as far as it goes")
		case s.err != nil:
			return nil, cannotRead(s.name, s.err)
		case !s.useful && len(sources) > 1:
			warnings = append(warnings, render.Text(s.name)+" holds no JSON-RPC messages")
		}
		for _, skip := range s.ledger.skips {
			sum.Skipped, warnings = append(sum.Skipped, skip), append(warnings, skip.String())
		}
	}
	if len(t.methods) == 0 {
		return nil, noReplies(files, t, sum.Skipped)
	}

	sum.Warnings = append([]string{}, warnings[:min(len(warnings), maxWarnings)]...)
	if more := len(warnings) - maxWarnings; more > 0 {
		sum.Warnings = append(sum.Warnings, fmt.Sprintf(`and %d more; "payloads --format json" lists all that was skipped`, more))
	}
	if t.inferred > 0 {
		sum.Warnings = append(sum.Warnings, "no request found for "+render.Plural(t.inferred, "result")+"; took the method from the members")
	}
	if t.unpaired > 0 {
		sum.Warnings = append(sum.Warnings, "no request found for "+render.Plural(t.unpaired, "reply", "replies")+"; counted as "+Unknown)
	}
	for _, row := range t.methods {
		sum.Methods = append(sum.Methods, *row)
	}
	slices.SortFunc(sum.Methods, func(a, b Method) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Method, b.Method))
	})
	return sum, nil
}

func noReplies(files []string, t *tally, skipped []Skip) error {
	where := render.Text(strings.Join(files, ", "))
	if calls := t.requests + t.notifications; calls > 0 {
		return fmt.Errorf("found no replies in %s, only %s; record both directions, and name both files if there are two",
			where, render.Plural(calls, "request or notification", "requests or notifications"))
	}
	detail := ""
	if len(skipped) > 0 {
		detail = " (" + skipped[0].String() + ")"
	}
	return fmt.Errorf("found no JSON-RPC messages in %s%s; name a protocol log, or a folder with one JSON result in each file", where, detail)
}
