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
	dropped := false
	sum, err := r.read(ctx, stdin, func(m *message) {
		switch {
		case m.kind == result && m.sender() != client && s.index(m) >= 0:
			s.Requests[s.index(m)].Results.Add(1, int64(len(m.body)))
		case m.sender() == agent:
		case m.kind == result && s.Answers[m.method] == nil && len(s.Answers) < maxMethods:
			s.Answers[m.method] = bytes.Clone(m.body)
		case m.kind == request:
			dropped = !s.add(m) || dropped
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

func (s *Script) index(m *message) int {
	return slices.IndexFunc(s.Requests, func(r *Request) bool { return r.Method == m.method && r.Tool == m.tool })
}

// add reports whether there was room for the message's method or tool.
func (s *Script) add(m *message) bool {
	const mostParams, mostBytes = 16, 1 << 20
	i := s.index(m)
	if i < 0 {
		if i = len(s.Requests); i == maxMethods {
			return false
		}
		s.Requests = append(s.Requests, &Request{Method: m.method, Tool: m.tool})
	}
	r := s.Requests[i]
	seen := slices.ContainsFunc(r.Params, func(p []byte) bool { return bytes.Equal(p, m.body) })
	if !seen && len(r.Params) < mostParams && r.size < mostBytes {
		r.Params, r.size = append(r.Params, bytes.Clone(m.body)), r.size+len(m.body)
	}
	return true
}
