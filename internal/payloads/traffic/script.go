package traffic

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/acp-bench/acp-bench/internal/record"
)

// ToolsCall is MCP's method for calling a tool.
const ToolsCall = "tools/call"

// A Script is the client's part of a recording, to be played again.
type Script struct {
	Requests []*Request        // in order of first appearance
	Answers  map[string][]byte // the client's first result for each method of the other side
	Warnings []string
}

// A Request is all that the client sent of one method, or to one tool.
type Request struct {
	Method  string
	Tool    string   // if the method is [ToolsCall]
	Params  [][]byte // the first few that are distinct; null stands for none
	Results record.Volume

	size int // of Params
}

// Script reads the client's requests, and its answers to the other side's.
func (r Recording) Script(ctx context.Context, stdin io.Reader) (*Script, error) {
	s := &Script{Answers: map[string][]byte{}}
	byName, dropped := map[[2]string]*Request{}, false
	sum, err := r.read(ctx, stdin, func(m *message) {
		name := [2]string{m.method, m.tool}
		switch req := byName[name]; {
		case m.kind == result && m.sender() != client && req != nil:
			req.Results.Add(1, int64(len(m.body)))
		case m.sender() == agent:
		case m.kind == result && s.Answers[m.method] == nil && len(s.Answers) < maxMethods:
			s.Answers[m.method] = bytes.Clone(m.body)
		case m.kind != request:
		case req != nil:
			req.add(m.body)
		case len(byName) == maxMethods:
			dropped = true
		default:
			req = &Request{Method: m.method, Tool: m.tool}
			req.add(m.body)
			byName[name], s.Requests = req, append(s.Requests, req)
		}
	})
	if err != nil {
		return nil, err
	}
	s.Warnings = slices.DeleteFunc(sum.Warnings, func(w string) bool { return w == noReplies })
	if dropped {
		s.Warnings = append(s.Warnings, "only the first 256 methods and tools are replayed")
	}
	return s, nil
}

func (r *Request) add(params []byte) {
	const mostParams, mostBytes = 16, 1 << 20
	seen := slices.ContainsFunc(r.Params, func(p []byte) bool { return bytes.Equal(p, params) })
	if !seen && len(r.Params) < mostParams && r.size < mostBytes {
		r.Params, r.size = append(r.Params, bytes.Clone(params)), r.size+len(params)
	}
}
