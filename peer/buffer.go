package peer

import "sync"

// A buffer is a pooled frame.
type buffer struct {
	b          []byte
	start, end int // of the params, result or error data within b
	wasted     int // uses in a row that needed little of b
}

var buffers = sync.Pool{New: func() any { return &buffer{b: make([]byte, 0, 2<<10)} }}

func newBuffer() *buffer {
	f := buffers.Get().(*buffer)
	f.b, f.start, f.end = f.b[:0], 0, 0
	return f
}

// release pools a buffer of any size, so that no size is a cliff, but drops a
// large one that a run of small messages would otherwise keep alive forever.
// A nil buffer is none.
func (f *buffer) release() {
	const small, patience = 64 << 10, 256
	if f == nil {
		return
	}
	if cap(f.b) <= small || len(f.b) >= cap(f.b)/16 {
		f.wasted = 0
	} else if f.wasted++; f.wasted > patience {
		return
	}
	buffers.Put(f)
}

func (f *buffer) body() []byte {
	if f.start == f.end {
		return nil
	}
	return f.b[f.start:f.end:f.end]
}
