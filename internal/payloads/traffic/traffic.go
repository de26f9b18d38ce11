// Package traffic reads recorded JSON-RPC traffic in the forms that people save
// it, pairs each reply with its method, and picks a sample to time or requests to
// replay. It streams, and no error, warning or summary quotes a log's content.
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
	return r.read(ctx, stdin, func(*message) {})
}

// read counts the side's messages, and calls use with each that is whole.
func (r Recording) read(ctx context.Context, stdin io.Reader, use func(*message)) (*Summary, error) {
	// Left alone, the collector would let garbage grow as large again as the largest records.
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, 240<<20))
	defer debug.SetMemoryLimit(before)

	ctx, closePipes := context.WithCancel(ctx)
	defer closePipes()
	sources, err := findSources(ctx, r.Files, stdin)
	if err != nil {
		return nil, err
	}
	for _, s := range sources { // the second reading will meet any error again
		s.read(ctx, true, func(head *scanner) { s.layout = survey(new(ledger).messages(head)) })
	}
	t := &tally{side: r.Side, use: use, rows: map[rowKey]*row{}}
	warnings := pairAll(ctx, sources, t)
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	sum := t.summary()
	for _, s := range sources {
		switch {
		case errors.Is(s.err, io.ErrUnexpectedEOF):
			warnings = append(warnings, render.Text(s.name)+" is compressed and cut short; read it as far as it goes")
		case s.err != nil:
			return nil, cannotRead(s.name, s.err)
		case !s.ledger.found && len(sources) > 1:
			warnings = append(warnings, render.Text(s.name)+" holds no JSON-RPC messages")
		}
		for _, skip := range s.ledger.skips {
			sum.Skipped, warnings = append(sum.Skipped, skip), append(warnings, skip.String())
		}
	}
	if len(t.rows) == 0 {
		return nil, r.noMessages(t, sum.Skipped)
	}
	const most = 20 // so that a folder of the wrong things does not fill the screen
	if more := len(warnings) - most; more > 0 {
		warnings = append(warnings[:most], fmt.Sprintf(`and %d more; "payloads --format json" lists all that was skipped`, more))
	}
	sum.Warnings = append([]string{}, slices.Concat(warnings, t.warnings())...) // never null in JSON
	if len(sum.Methods) == 0 && sum.Requests > 0 && r.Side == eitherSide {
		sum.Warnings = append(sum.Warnings, noReplies)
	}
	return sum, nil
}

const (
	noReplies   = "found requests but no replies; record both directions, and name both files if there are two"
	whyUnplaced = "the method is not ACP's or MCP's, and the log gives no direction"
)

// pairAll reads the files of one direction first, since any other may turn out
// to be the partner of one.
func pairAll(ctx context.Context, sources []*source, t *tally) (warnings []string) {
	unread := slices.Clone(sources)
	for len(unread) > 0 {
		i := max(0, slices.IndexFunc(unread, func(s *source) bool { return s.oneWay }))
		s := unread[i]
		unread = slices.Delete(unread, i, i+1)
		if !s.oneWay {
			pairWithin(s.messages(ctx), t.add)
		} else if i = partner(s, unread); i >= 0 {
			other := unread[i]
			unread = slices.Delete(unread, i, i+1)
			s.sender = cmp.Or(s.sender, -other.sender)
			other.oneWay, other.sender = true, -s.sender
			pairAcross(s.messages(ctx), other.messages(ctx), t.add)
		} else {
			before := t.inferred + t.unpaired
			for m := range s.messages(ctx) {
				t.add(m)
			}
			if t.inferred+t.unpaired > before {
				warnings = append(warnings, render.Text(s.name)+" holds one direction only; name the other direction's file with it")
			}
		}
	}
	return warnings
}

func (r Recording) noMessages(t *tally, skipped []Skip) error {
	switch {
	case t.unplaced > 0:
		return fmt.Errorf("cannot tell which messages in %s are the %s's: %s; leave out --side", r.names(), r.Side, whyUnplaced)
	case t.leftOut:
		return fmt.Errorf("every message in %s is the %s's; use --side %[2]s, or record both directions", r.names(), -r.Side)
	}
	detail := ""
	if len(skipped) > 0 {
		detail = " (" + skipped[0].String() + ")"
	}
	return fmt.Errorf("found no JSON-RPC messages in %s%s; name a protocol log, or a folder with one JSON result in each file", r.names(), detail)
}
