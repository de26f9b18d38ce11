package traffic

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

type kind int

const (
	notification kind = iota
	request
	result
	failure
)

func (k kind) String() string { return [...]string{"notification", "request", "result", "error"}[k] }

// A message is what the reader needs of a JSON-RPC message.
type message struct {
	origin
	kind      kind
	id        string            // equal for all spellings
	method    string            // of a reply too, once the log or its request has given it
	tool      string            // that a request calls, or a reply is from
	guess     string            // the method that a result's members suggest
	from      Side              // as the file's layout shows it
	body      []byte            // the params, result or error, compacted; null if there is none
	hash      [sha256.Size]byte // of body, once it has been counted
	shortened bool              // by the logger
}

func (m *message) isReply() bool { return m.kind >= result }

// Bounds on the names in a message, and on the wrappers around one.
const (
	maxName     = 200
	maxWrappers = 8
)

// unwrap visits the message that value is, or those that it holds in its members,
// arrays and strings.
func unwrap(value []byte, at origin, depth int, visit func(*message)) {
	if depth > maxWrappers {
		return
	}
	if value[0] != '{' {
		if value[0] == '"' {
			value = unquote(value)
		}
		for p := range scanBytes(value).pieces {
			if p.isValue {
				unwrap(p.text, at.with(p.lead), depth+1, visit)
			}
		}
		return
	}

	r := readRecord(value, at)
	if r.direction == "stderr" {
		return
	}
	if m := r.message(); m != nil {
		visit(m)
		return
	}
	for _, member := range r.inner {
		at := r.origin
		switch member.name { // as a HAR file has them
		case "postData", "content":
			at.direction = cmp.Or(at.direction, member.name)
		case "text":
			if body, err := base64.StdEncoding.AppendDecode([]byte(" "), jsonscan.Text(member.value)); err == nil {
				member.value = body
			}
		}
		unwrap(member.value, at, depth+1, visit)
	}
}

// unquote reads a string as JSON or as Go's loggers spell it, or returns nil.
func unquote(quoted []byte) []byte {
	if jsonscan.Check(quoted) == nil {
		return jsonscan.Unquote(quoted)
	}
	text, _ := strconv.Unquote(string(quoted))
	return []byte(text)
}

// A logRecord is an object that may be a message, or hold some.
type logRecord struct {
	jsonscan.Envelope
	origin
	zedType string
	foreign bool     // it has members that no message has
	inner   []member // those that may hold a message
}

type member struct {
	name  string
	value []byte
}

func readRecord(object []byte, at origin) logRecord {
	r := logRecord{origin: at}
	r.Envelope, _ = jsonscan.ReadEnvelope(object, func(name, value []byte) { // the scanner has checked it
		switch string(name) {
		case "_type":
			r.zedType = shortText(value)
			return
		case "direction", "_direction", "dir", "from":
			r.direction = shortText(value)
			return
		case "server", "serverName", "server_name":
			r.server = shortText(value)
		case "msg", "message", "event", "type":
			if text := shortText(value); r.direction == "" && !strings.Contains(text, "{") {
				r.origin = r.with(text)
			}
		}
		r.foreign = true
		if value[0] == '{' || value[0] == '[' || string(name) == "text" || bytes.Contains(value, []byte("jsonrpc")) {
			r.inner = append(r.inner, member{string(name), value})
		}
	})
	return r
}

// message returns nil if the record is not one.
func (r *logRecord) message() *message {
	m := &message{origin: r.origin, method: shortText(r.Method), body: r.Params}
	if m.body == nil {
		m.body = []byte("null")
	}
	if !jsonscan.IsNull(r.ID) {
		m.id = jsonscan.IDKey(r.ID)
	}
	if len(m.id) > maxName {
		sum := sha256.Sum256([]byte(m.id))
		m.id = string(sum[:])
	}
	switch {
	case r.zedType == "response" && r.Result == nil && r.Error == nil:
		// Zed files a result or an error under params, and does not say which.
		if m.kind = result; isError(m.body) {
			m.kind = failure
		}
	case r.Version == nil && r.zedType == "" && (r.foreign || r.ID == nil && r.Params == nil):
		// Without "jsonrpc", only an exact envelope can be told from a program's own log.
		return nil
	case r.ID != nil && bytes.HasPrefix(r.Error, []byte("{")):
		m.kind, m.body = failure, r.Error
	case r.ID != nil && r.Result != nil:
		m.kind, m.body = result, r.Result
	case m.method == "" || r.zedType == "stderr":
		return nil
	case m.id != "":
		m.kind = request
	}
	m.shortened = isShortened(m.body)
	if m.body = compact(m.body); m.kind == result {
		m.guess = guessMethod(m.body)
	} else if m.kind == request && m.method == ToolsCall {
		m.tool = shortText(jsonscan.Lookup(m.body, "name"))
	}
	return m
}

// isError reports whether value has the members of a JSON-RPC error, and no others.
func isError(value []byte) bool {
	var e struct {
		Code    json.Number
		Message *string
		Data    json.RawMessage
	}
	d := json.NewDecoder(bytes.NewReader(value))
	d.DisallowUnknownFields()
	return jsonscan.Lookup(value, "code") != nil && d.Decode(&e) == nil && e.Message != nil
}

// shortText returns the text of a string of at most maxName bytes, or else "".
func shortText(value []byte) string {
	if len(value) > maxName+2 {
		return ""
	}
	return string(jsonscan.Text(value))
}
