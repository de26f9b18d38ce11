package remote

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

// An upload has uploadTimeout for each uploadStep of its bytes. That is less
// than stallTimeout, so that one which waits for room outlasts one which has stalled in it.
const (
	uploadStep    = 16 << 10
	uploadTimeout = 20 * time.Second
)

// maxWaitingUploads may wait for room. Each fills its socket's buffers meanwhile.
const maxWaitingUploads = 512

var (
	errCrowded = &statusError{http.StatusServiceUnavailable,
		fmt.Sprintf("the server's limit of %d uploads that wait for room is reached", maxWaitingUploads)}
	errStalled = &statusError{http.StatusRequestTimeout,
		fmt.Sprintf("the upload has stalled: less than %d KiB came in %v", uploadStep>>10, uploadTimeout)}
	errNoRoom = &statusError{http.StatusServiceUnavailable,
		fmt.Sprintf("the server's limit on bytes being uploaded is reached, and no room came in %v", stallTimeout)}
)

// An upload is a message on its way to the server: the body of a request, or a
// WebSocket message. It is cut off if it stalls.
type upload struct {
	source    io.Reader
	interrupt func() // ends a Read of source, and all later ones
	ctx       context.Context
	cancel    context.CancelCauseFunc
	deadline  *time.Timer
	sinceStep int
	waited    time.Duration // for room, in all
	room      account
	slot      *slot     // is idle until a whole message has come
	over      sync.Once // done once all of it came, or it was cut off
}

func newUpload(ctx context.Context, b *budget, slot *slot, source io.Reader, interrupt func()) *upload {
	u := &upload{source: source, interrupt: interrupt, slot: slot, room: account{budget: b}}
	u.ctx, u.cancel = context.WithCancelCause(ctx)
	u.deadline = time.AfterFunc(uploadTimeout, func() { u.cut(errStalled) })
	return u
}

// cut makes what remains of the upload fail with cause.
func (u *upload) cut(cause error) {
	u.over.Do(func() {
		u.cancel(cause)
		u.interrupt()
	})
}

// finish says that no more is expected. After it, interrupt is not called.
func (u *upload) finish() {
	u.deadline.Stop()
	u.over.Do(func() {})
}

// release finishes the upload, and gives back its room.
func (u *upload) release() {
	u.finish()
	u.cancel(nil)
	u.room.hold(0)
}

// Read takes no room, and so is for bytes that have it or are not kept.
func (u *upload) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	switch u.sinceStep += n; {
	case err == io.EOF: //nolint:errorlint // as io.Reader specifies
		u.finish()
	case err != nil && u.ctx.Err() != nil:
		err = context.Cause(u.ctx)
	case u.sinceStep >= uploadStep:
		u.sinceStep = 0
		u.deadline.Reset(uploadTimeout)
	}
	return n, err
}

// reserve waits for room for n bytes in all. The wait is not held against the sender.
func (u *upload) reserve(n int) error {
	retry := u.room.hold(n)
	if retry == nil {
		return nil
	}
	defer u.room.budget.waiting.Add(-1)
	if u.room.budget.waiting.Add(1) > maxWaitingUploads {
		return errCrowded
	}
	u.deadline.Stop()
	defer u.deadline.Reset(uploadTimeout)
	defer func(start time.Time) { u.waited += time.Since(start) }(time.Now())
	for timeout := time.After(stallTimeout - u.waited); retry != nil; retry = u.room.hold(n) {
		select {
		case <-retry:
		case <-timeout:
			return errNoRoom
		case <-u.ctx.Done():
			return context.Cause(u.ctx)
		}
	}
	return nil
}

// read returns all of an upload of that length, or of an unknown one if it is
// negative. Errors are as for readFrame.
func (u *upload) read(length int) (frame []byte, err error) {
	if length < 0 {
		frame, err = readFrame(&metered{upload: u})
	} else {
		frame, err = u.readExactly(length)
	}
	if err != nil {
		return nil, err
	}
	u.finish()
	u.slot.markBusy()
	return frame, nil
}

// readExactly does not take room for the whole on the sender's word alone.
func (u *upload) readExactly(length int) ([]byte, error) {
	frame := make([]byte, min(length, allowance))
	n, err := io.ReadFull(u, frame)
	if err != nil || n == length {
		return frame, err
	}
	if err := u.reserve(length); err != nil {
		return nil, err
	}
	frame = append(make([]byte, 0, length), frame...)[:length]
	_, err = io.ReadFull(u, frame[n:])
	return frame, err
}

// A metered upload takes room as its bytes come.
type metered struct {
	*upload
	total int
}

func (m *metered) Read(p []byte) (int, error) {
	if err := m.reserve(m.total); err != nil {
		return 0, err
	}
	n, err := m.upload.Read(p)
	m.total += n
	return n, err
}
