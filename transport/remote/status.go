package remote

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// A statusError is an HTTP request's refusal, as a server sends it or a client gets it.
type statusError struct {
	status int
	text   string
}

var (
	errNoConnection = &statusError{http.StatusBadRequest, connectionHeader + " is missing; send initialize first, and use the id in its response"}
	errGone         = &statusError{http.StatusNotFound, "the connection is unknown or has ended; send initialize for a new one"}
)

func (e *statusError) Error() string {
	return fmt.Sprintf("HTTP %d %s: %s", e.status, http.StatusText(e.status), e.text)
}

// internal reports whether the fault is the server's. A 501 is its answer to a batch.
func (e *statusError) internal() bool {
	return e.status >= 500 && e.status != http.StatusNotImplemented
}

// temporary reports whether the same message might have been taken at another time.
func (e *statusError) temporary() bool {
	return e.internal() || e.status == http.StatusRequestTimeout || e.status == http.StatusTooManyRequests
}

// write refuses r, whose body is nil if it has none.
func (e *statusError) write(w http.ResponseWriter, r *http.Request, body *upload) {
	rc := http.NewResponseController(w)
	sending := r.ProtoMajor == 1 && r.ContentLength != 0 && rc.EnableFullDuplex() == nil

	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(e.text)+1))
	if r.ProtoMajor == 2 && body != nil && e.temporary() {
		// The socket's other streams go on, but its buffers do not outlast them.
		w.Header().Set("Connection", "close")
	}
	w.WriteHeader(e.status)
	fmt.Fprintln(w, e.text)

	// To hang up on an HTTP/1.1 client that is still sending would lose it the status.
	if sending && rc.Flush() == nil {
		body.room.hold(0)
		if _, err := io.Copy(io.Discard, body); err != nil {
			if socket, _, err := rc.Hijack(); err == nil {
				socket.Close() // or what is left of the body would be taken for a request
			}
		}
	}
}
