// Package chunks gathers a frame of unknown length in pooled pieces, so that it
// can be allocated once at its exact length. Growing one slice would make
// several times the garbage.
package chunks

import (
	"bytes"
	"io"
	"net"
	"sync"
)

const size = 64 << 10

var pool = sync.Pool{New: func() any { return new([size]byte) }}

// A Buffer holds bytes until it is released. The zero Buffer is empty.
type Buffer struct {
	pieces [][]byte // each from the pool, and all but the last full
	n      int
}

// Len returns the number of bytes held.
func (b *Buffer) Len() int { return b.n }

// Fill reads r until it ends, which is no error, or until more than limit bytes are held.
func (b *Buffer) Fill(r io.Reader, limit int) error {
	for b.n <= limit {
		if b.n == len(b.pieces)*size {
			b.pieces = append(b.pieces, pool.Get().(*[size]byte)[:0])
		}
		last := &b.pieces[len(b.pieces)-1]
		n, err := r.Read((*last)[len(*last):size])
		*last, b.n = (*last)[:len(*last)+n], b.n+n
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Bytes returns a copy of what is held.
func (b *Buffer) Bytes() []byte { return bytes.Join(b.pieces, nil) }

// Reader returns a reader of what is held, which is good until Release.
func (b *Buffer) Reader() io.Reader {
	all := append(net.Buffers(nil), b.pieces...)
	return &all
}

// Release empties the buffer.
func (b *Buffer) Release() {
	for _, piece := range b.pieces {
		pool.Put((*[size]byte)(piece[:size]))
	}
	*b = Buffer{}
}
