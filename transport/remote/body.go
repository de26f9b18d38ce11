package remote

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// A loan is a frame that serves as a request's body until it is recalled. After an
// early status net/http may go on reading a body, by when the frame may be reused.
type loan struct {
	mu    sync.Mutex
	frame []byte
}

func lend(req *http.Request, frame []byte) *loan {
	l := &loan{frame: frame}
	req.ContentLength = int64(len(frame))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(l, 0, req.ContentLength)), nil }
	req.Body, _ = req.GetBody()
	return l
}

func (l *loan) ReadAt(p []byte, offset int64) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.NewReader(l.frame).ReadAt(p, offset)
}

// recall cuts the body short of its length, and so fails a POST that is still being sent.
func (l *loan) recall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frame = nil
}

// discard finishes with a response in such a way that its socket can be used again.
func discard(resp *http.Response) {
	if resp.ContentLength != 0 {
		_, _ = io.CopyN(io.Discard, resp.Body, 4<<10)
	}
	resp.Body.Close()
}
