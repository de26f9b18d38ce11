package record

import "github.com/acp-bench/acp-bench/internal/matrix"

// Traffic describes recorded traffic without holding any of its content. A call
// is a notification or a request. Old runs have only Digest and Mix.
type Traffic struct {
	Digest string   `json:"digest"` // of the results
	Mix    []Weight `json:"mix"`    // the cells of results

	CallsDigest string   `json:"calls_digest,omitempty"`
	Calls       []Weight `json:"calls,omitempty"`
	Side        string   `json:"side,omitempty"` // agent or client, if only one's messages were taken

	Replies       Volume `json:"replies,omitzero"` // errors included
	Notifications Volume `json:"notifications,omitzero"`
	Requests      Volume `json:"requests,omitzero"`
}

// A Volume counts messages, and the bytes of their params, results or errors.
type Volume struct {
	Messages int   `json:"messages"`
	Bytes    int64 `json:"bytes"`
}

// Add counts more.
func (v *Volume) Add(messages int, bytes int64) {
	v.Messages += messages
	v.Bytes += bytes
}

// Total returns all the messages, which is none if the run did not count them.
func (t *Traffic) Total() (all Volume) {
	for _, v := range []Volume{t.Replies, t.Notifications, t.Requests} {
		all.Add(v.Messages, v.Bytes)
	}
	return all
}

// Share returns the part of all the bytes that v is.
func (t *Traffic) Share(v Volume) float64 { return float64(v.Bytes) / float64(t.Total().Bytes) }

// A Weight is how much of the traffic a cell stands for.
type Weight struct {
	Shape  matrix.Shape `json:"shape"`
	Size   matrix.Size  `json:"size"`
	Method string       `json:"method,omitempty"`
	Share  float64      `json:"share"` // of the Messages of its list

	Untyped  bool    `json:"untyped,omitempty"` // held as maps and slices
	Bytes    int64   `json:"bytes,omitempty"`
	Messages float64 `json:"messages,omitempty"` // how many of the cell's size would be as much work
	Distinct int     `json:"distinct,omitempty"` // the payloads that it takes in turn
}

// Describes reports whether a cell is w's, on whichever path.
func (w Weight) Describes(c matrix.Cell) bool { return c.Shape == w.Shape && c.Size == w.Size }
