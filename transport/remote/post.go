package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

// post takes one message from a client.
func (s *Server) post(w http.ResponseWriter, r *http.Request, body *upload) *statusError {
	if !mentions(r.Header, "Content-Type", jsonType) {
		return &statusError{http.StatusUnsupportedMediaType, "Content-Type must be " + jsonType}
	}
	if r.Header.Get(connectionHeader) == "" {
		return s.initialize(w, r, body)
	}
	c, refusal := s.find(r)
	if refusal != nil {
		return refusal
	}
	defer c.hold()()

	m, err := body.message(r.ContentLength)
	if err != nil {
		// The status tells the sender. If this was a reply, its caller must hear too.
		if bad, ok := errors.AsType[*peer.FrameError](err); ok && !bad.Call.IsZero() {
			c.asked.take(bad.Call.String())
			c.deliver(r.Context(), "", received{err: &peer.FrameError{Err: bad.Err, Call: bad.Call}})
		}
		return refusePost(m, err)
	}
	if m.Method == "" {
		c.asked.take(m.ID.String())
	}
	session, refusal := replyStream(r, m)
	if refusal != nil {
		return refusal
	}
	if !c.deliver(r.Context(), session, received{message: m}) {
		return errGone
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}

// initialize starts a connection, and answers with the reply itself.
func (s *Server) initialize(w http.ResponseWriter, r *http.Request, body *upload) *statusError {
	m, err := body.message(r.ContentLength)
	if err != nil {
		return refusePost(m, err)
	}
	if m.Method != "initialize" || m.ID.IsZero() {
		return errNoConnection
	}
	slot := s.connections.take()
	if slot == nil {
		return errFull
	}
	body.slot.release() // it counts as a connection now
	id := rand.Text()
	c := s.newConn(id, slot)
	if c.sharing = mentions(r.Header, "Prefer", preferSharing); c.sharing {
		w.Header().Set("Preference-Applied", preferSharing)
	}
	defer c.hold()()
	s.admit(id, c, slot, c.close)
	defer context.AfterFunc(r.Context(), c.close)() // nobody would know its id

	c.deliver(r.Context(), toInitReply, received{message: m})
	var reply []byte
	select {
	case reply = <-c.initReply:
	case <-c.closed:
		if len(c.initReply) == 0 {
			return &statusError{http.StatusServiceUnavailable, "the connection ended before initialize was answered"}
		}
		reply = <-c.initReply
	}
	w.Header().Set(connectionHeader, id)
	w.Header().Set("Content-Type", jsonType)
	_, _ = w.Write(reply) // if the client has gone, the connection is reclaimed
	return nil
}

// message returns the parsed body. With an error, it returns the message only
// if the whole of it was read.
func (u *upload) message(length int64) (*peer.Message, error) {
	if length > peer.MaxFrame {
		return nil, peer.Oversized(u)
	}
	frame, err := u.read(int(length))
	if err != nil {
		return nil, err
	}
	m := &peer.Message{Frame: bytes.TrimPrefix(frame, []byte("\uFEFF"))}
	return m, m.Parse()
}

// refusePost returns the status for an error in reading a message.
func refusePost(m *peer.Message, err error) *statusError {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal
	}
	switch {
	case isFatal(err):
		return &statusError{http.StatusBadRequest, "cannot read the body: " + err.Error()}
	case m == nil:
		return &statusError{http.StatusRequestEntityTooLarge, err.Error()}
	case bytes.HasPrefix(bytes.TrimSpace(m.Frame), []byte("[")) && jsonscan.Check(m.Frame) == nil:
		return &statusError{http.StatusNotImplemented, err.Error()}
	}
	return &statusError{http.StatusBadRequest, err.Error()}
}

// replyStream returns the session on whose stream m is to be answered, or ""
// for the connection's.
func replyStream(r *http.Request, m *peer.Message) (string, *statusError) {
	if m.Method == "" {
		return "", nil
	}
	session := r.Header.Get(sessionHeader)
	if named := sessionIn(m.Body.JSON); named != "" && named != session {
		return "", &statusError{http.StatusBadRequest, sessionHeader + " must be the sessionId in the params"}
	}
	if m.Method == "session/load" {
		return "", nil
	}
	return session, nil
}
