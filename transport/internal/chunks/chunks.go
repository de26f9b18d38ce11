// Package chunks gathers a frame of unknown length in pooled pieces, so that it
// can be allocated once at its exact length. Growing one slice would make
// several times the garbage.
package chunks

import (
	"bytes"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/acp-bench/acp-bench/peer"
)

const size = 64 << 10

var pool = sync.Pool{New: func() any { return new([size]byte) }}

// ReadFrame reads r to its end. If that is more than limit bytes away, the error
// is a [*peer.FrameError], and r may be left partly read.
func ReadFrame(r io.Reader, limit int) ([]byte, error) {
	var pieces net.Buffers // all but the last are full
	defer func() {
		for _, piece := range pieces {
			pool.Put((*[size]byte)(piece[:size]))
		}
	}()
	for total := 0; total <= limit; {
		if total == len(pieces)*size {
			pieces = append(pieces, pool.Get().(*[size]byte)[:0])
		}
		last := pieces[len(pieces)-1]
		n, err := r.Read(last[len(last):size])
		pieces[len(pieces)-1] = last[:len(last)+n]
		total += n
		if err == io.EOF && total <= limit {
			return bytes.Join(pieces, nil), nil
		} else if err != nil && err != io.EOF {
			return nil, err
		}
	}
	held := slices.Clone(pieces) // reading uses it up
	return nil, peer.Oversized(io.MultiReader(&held, r))
}
