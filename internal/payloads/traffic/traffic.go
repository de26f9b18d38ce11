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

// A Recording is some traffic, and whose messages to take from it.
type Recording struct {
	Files []string // or folders; "-" stands for standard input
	Side  Side
}

func (r Recording) names() string { return render.Text(strings.Join(r.Files, ", ")) }

// Summarize says what the recording holds.
func (r Recording) Summarize(ctx context.Context, stdin io.Reader) (*Summary, error) {
	return r.read(ctx, stdin, nil)
}

// limitMemory has the collector work harder near a fixed size. Left alone, it
// would let garbage grow as large again as the buffers of the largest records.
func limitMemory() (restore func()) {
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, 240<<20))
	return func() { debug.SetMemoryLimit(before) }
}

func (r Recording) read(ctx context.Context, stdin io.Reader, keep *reservoir) (*Summary, error) {
	defer limitMemory()()
	sources, err := findSources(r.Files, stdin)
	if err != nil {
		return nil, err
	}
	for _, s := range sources {
		defer s.close()
		if err := s.survey(ctx); err != nil {
			return nil, err
		}
	}

	t := newTally(r.Side, keep)
	warnings := pairAll(ctx, sources, t)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r.summarize(sources, t, warnings)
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
			other := unread[i]
			s.sender = cmp.Or(s.sender, -other.sender)
			other.oneWay, other.sender = true, -s.sender
			pairAcross(s.messages(ctx), other.messages(ctx), t)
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

func (r Recording) summarize(sources []*source, t *tally, warnings []string) (*Summary, error) {
	sum := t.summary()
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
	if len(sum.Methods)+len(sum.Calls) == 0 {
		return nil, r.noMessages(t, sum.Skipped)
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
	if t.unplaced > 0 {
		sum.Warnings = append(sum.Warnings, "left out "+render.Plural(t.unplaced, "message")+" that either side may have sent: "+whyUnplaced)
	}
	if len(sum.Methods) == 0 && sum.Requests > 0 && r.Side == eitherSide {
		sum.Warnings = append(sum.Warnings, "found requests but no replies; record both directions, and name both files if there are two")
	}
	return sum, nil
}

const whyUnplaced = "the method is not ACP's, and the log gives no direction"

func (r Recording) noMessages(t *tally, skipped []Skip) error {
	switch {
	case t.unplaced > 0:
		return fmt.Errorf("cannot tell which messages in %s are the %s's: %s; leave out --side", r.names(), r.Side, whyUnplaced)
	case t.otherSide > 0:
		return fmt.Errorf("every message in %s is the %s's; use --side %[2]s, or record both directions", r.names(), -r.Side)
	}
	detail := ""
	if len(skipped) > 0 {
		detail = " (" + skipped[0].String() + ")"
	}
	return fmt.Errorf("found no JSON-RPC messages in %s%s; name a protocol log, or a folder with one JSON result in each file", r.names(), detail)
}
