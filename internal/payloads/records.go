package payloads

import (
	"time"

	"github.com/acp-bench/acp-bench/acp"
)

func (g *generator) list(size int) []byte {
	updated := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	session := func(i int) any {
		updated = updated.Add(-time.Duration(g.IntN(7200)) * time.Second)
		s := acp.SessionInfo{
			SessionID: acp.SessionID(g.text("sess_%x%x")),
			Cwd:       g.text("/home/user/src/%n-%n", "/home/user/%n", "/srv/%n/%n"),
			UpdatedAt: new(updated.Format(time.RFC3339)),
		}
		if g.IntN(8) > 0 {
			s.Title = new(g.text("%N: %s", "Why does %v%N fail?", "Review %p", "Rename \"%n\" to \"%n\"", "%N – %s"))
		}
		if g.IntN(10) == 0 {
			s.AdditionalDirectories = []string{g.text("/home/user/src/%n"), g.text("/opt/%n")}
		}
		if i%4 == 0 {
			s.Meta = map[string]any{
				"messageCount": g.IntN(400),
				"cost":         g.decimal(),
				"tags":         []any{g.text("%n"), g.text("%v")},
			}
		}
		return s
	}
	id, cwd := acp.SessionID(g.text("sess_%x")), g.text("/srv/%n")
	return g.array(size, "sessions", session, func(text string) any {
		return acp.SessionInfo{SessionID: id, Cwd: cwd, Title: &text}
	})
}

// diagnostics is what an extension method might pass on from a language server.
func (g *generator) diagnostics(size int) []byte {
	diagnostic := func(int) any {
		line, column := g.IntN(2000), g.IntN(80)
		d := map[string]any{
			"path":    g.text("%p"),
			"message": g.text("cannot %s", "\"%n%N\" is never used", "%N has no method %v%N"),
			"range":   map[string]any{"start": []any{line, column}, "end": []any{line + g.IntN(3), column + g.IntN(30)}},
			"score":   g.decimal(),
			"fixable": g.IntN(3) == 0,
			"code":    nil,
		}
		if g.IntN(4) > 0 {
			d["code"] = g.text("E%d", "no-%v-%n")
		}
		if g.IntN(3) == 0 {
			d["tags"] = []any{g.text("%n"), g.text("%v")}
		}
		return d
	}
	return g.array(size, "diagnostics", diagnostic, func(text string) any {
		return map[string]any{"message": text, "line": 1, "fixable": false}
	})
}

// trace is the data of an error: the failures that led to it, with their stacks.
func (g *generator) trace(size int) []byte {
	cause := func(int) any {
		var stack []byte
		for range 2 + g.IntN(5) {
			stack = g.expand(stack, "%n.%v%N(0x%x)\n\t%p:%d\n")
		}
		return map[string]any{
			"message":   g.text("cannot %s", "%v \"%p\": not found"),
			"status":    400 + g.IntN(32),
			"retryable": g.IntN(2) == 0,
			"stack":     string(stack),
		}
	}
	return g.array(size, "causes", cause, func(text string) any {
		return map[string]any{"message": text, "status": 404}
	})
}

// embeddings are the matches of a search, each with a score and a vector. The
// numbers have the digits of single precision, and none needs an exponent.
func (g *generator) embeddings(size int) []byte {
	number := func() float64 { return float64((1e5+g.IntN(1e8))*(1-2*g.IntN(2))) / 1e9 }
	dimensions := min(max(size/100, 1), 64) // so that even a small payload is mostly numbers
	match := func(int) any {
		vector := make([]any, dimensions)
		for i := range vector {
			vector[i] = number()
		}
		return map[string]any{"score": g.decimal(), "vector": vector}
	}
	return g.array(size, "matches", match, func(text string) any { return map[string]any{"query": text} })
}

// decimal returns a number of three decimal places that is not an integer.
func (g *generator) decimal() float64 { return float64(1+2*g.IntN(5000)) / 1000 }
