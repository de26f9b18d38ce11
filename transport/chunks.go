package transport

import (
	"bytes"
	"io"
	"net"
	"sync"
)

// chunks gathers a long line in pooled pieces, so that it can be allocated once
// at its exact length. Growing one slice would make several times the garbage.
type chunks struct {
	list []*[]byte
	len  int
}

var chunkPool = sync.Pool{New: func() any { return new([]byte) }}

func (c *chunks) add(p []byte) {
	chunk := chunkPool.Get().(*[]byte)
	*chunk = append((*chunk)[:0], p...)
	c.list = append(c.list, chunk)
	c.len += len(p)
}

func (c *chunks) slices() [][]byte {
	all := make([][]byte, len(c.list), len(c.list)+1)
	for i, chunk := range c.list {
		all[i] = *chunk
	}
	return all
}

// join returns a new slice that holds the chunks and then last.
func (c *chunks) join(last []byte) []byte {
	if c.len == 0 {
		return bytes.Clone(last)
	}
	return bytes.Join(append(c.slices(), last), nil)
}

func (c *chunks) reader() io.Reader {
	all := net.Buffers(c.slices())
	return &all
}

func (c *chunks) release() {
	for _, chunk := range c.list {
		chunkPool.Put(chunk)
	}
}
