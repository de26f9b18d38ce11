package remote

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"
)

// lend makes frame the body of req until recall is called. After an early
// status net/http may go on reading a body, by when the frame may be reused.
func lend(req *http.Request, frame []byte) (recall func()) {
	if len(frame) == 0 {
		return func() {}
	}
	l := new(loan)
	req.ContentLength = int64(len(frame))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(borrower{l, bytes.NewReader(frame)}), nil }
	req.Body, _ = req.GetBody()
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.recalled = true
	}
}

type loan struct {
	mu       sync.Mutex
	recalled bool
}

type borrower struct {
	*loan
	frame *bytes.Reader
}

func (b borrower) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.recalled && b.frame.Len() > 0 {
		return 0, errors.New("the POST was answered before it was all sent")
	}
	return b.frame.Read(p)
}

// discard finishes with a response in such a way that its socket can be used again.
func discard(resp *http.Response) {
	if resp.ContentLength != 0 {
		_, _ = io.CopyN(io.Discard, resp.Body, 4<<10)
	}
	resp.Body.Close()
}
