// Package chunks gathers a frame of unknown length in pooled pieces, so that it
// can be allocated once at its exact length. Growing one slice would make
// several times the garbage.
package chunks

import (
	"bytes"
	"io"
	"net"
	"sync"

	"github.com/acp-bench/acp-bench/peer"
)

const size = 64 << 10

var pool = sync.Pool{New: func() any { return new([size]byte) }}

// ReadFrame reads r to its end. If that is more than limit bytes away, the error
// is a [*peer.FrameError], and r may be left partly read.
func ReadFrame(r io.Reader, limit int) ([]byte, error) {
	var pieces net.Buffers // all but the last are full
	for total := 0; total <= limit; {
		if total == len(pieces)*size {
			piece := pool.Get().(*[size]byte)
			defer pool.Put(piece)
			pieces = append(pieces, piece[:0])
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
	rest := pieces // a copy, so that only this case allocates for it
	return nil, peer.Oversized(io.MultiReader(&rest, r))
}
