package traffic

import (
	"bytes"
	"crypto/sha256"
	"strconv"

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
	kind      kind
	id        string // equal for all spellings
	method    string // of a reply too, if the log gives it
	direction string // the log's own word for it, if any
	from      Side   // as the file's layout shows it
	body      []byte // the params, result or error, in the scanner's buffer; null if there is none
}

func (m *message) isReply() bool { return m.kind >= result }

// Bounds on what is kept of a message, and on the wrappers around one.
const (
	maxName     = 200
	maxWrappers = 3
)

// An envelope holds the members of an object that might be a message.
type envelope struct {
	version, id, method, params, result, err []byte
	zedType, direction                       string
	others                                   [][]byte
}

func readEnvelope(object []byte) (e envelope) {
	_ = jsonscan.Members(object, func(name, value []byte) { // the scanner has checked it
		switch string(name) {
		case "jsonrpc":
			e.version = value
		case "id":
			e.id = value
		case "method":
			e.method = value
		case "params":
			e.params = value
		case "result":
			e.result = value
		case "error":
			e.err = value
		case "_type":
			e.zedType = shortText(value)
		case "direction", "_direction", "dir", "from":
			e.direction = shortText(value)
		default:
			if len(e.others) == 0 || mayHoldMessage(value) {
				e.others = append(e.others, value)
			}
		}
	})
	return e
}

func mayHoldMessage(value []byte) bool {
	return value[0] == '{' || bytes.Contains(value, []byte("jsonrpc")) || bytes.Contains(value, []byte(`"_type"`))
}

// unwrap yields the message that object is, or those that it holds as members,
// in arrays or in strings. It stops, and returns false, when yield does.
func unwrap(object []byte, direction string, depth int, yield func(*message) bool) bool {
	e := readEnvelope(object)
	if e.direction == "" {
		e.direction = direction
	}
	if e.direction == "stderr" {
		return true
	}
	if m, ok := e.message(); ok {
		return yield(m)
	}
	for _, value := range e.others {
		if depth == maxWrappers || !mayHoldMessage(value) {
			continue
		}
		if value[0] == '"' {
			value = jsonscan.Unquote(value)
		}
		s := scanBytes(value)
		for p, ok := s.next(); ok; p, ok = s.next() {
			if p.object != nil && !unwrap(p.object, e.direction, depth+1, yield) {
				return false
			}
		}
	}
	return true
}

func (e *envelope) message() (*message, bool) {
	m := &message{id: idKey(e.id), method: shortText(e.method), direction: e.direction, body: e.params}
	if m.body == nil {
		m.body = []byte("null")
	}
	switch {
	case e.zedType == "response" && e.result == nil && e.err == nil:
		// Zed files a result or an error under params, and does not say which.
		if m.kind = result; isError(m.body) {
			m.kind = failure
		}
	case e.version == nil && e.zedType == "" && (len(e.others) > 0 || e.id == nil && e.params == nil):
		// Without "jsonrpc", only an exact envelope can be told from a program's own log.
		return nil, false
	case e.id != nil && e.err != nil && e.err[0] == '{':
		m.kind, m.body = failure, e.err
	case e.id != nil && e.result != nil:
		m.kind, m.body = result, e.result
	case m.method == "" || e.zedType == "stderr":
		return nil, false
	case m.id != "":
		m.kind = request
	}
	return m, true
}

// isError reports whether value has the members of a JSON-RPC error, and no others.
func isError(value []byte) bool {
	var code, text, other bool
	_ = jsonscan.Members(value, func(name, value []byte) { // any other value has no members
		switch string(name) {
		case "code":
			_, err := strconv.ParseFloat(string(bytes.Trim(value, `"`)), 64)
			code = err == nil
		case "message":
			text = jsonKind(value) == '"'
		case "data":
		default:
			other = true
		}
	})
	return code && text && !other
}

// jsonKind returns a value's first byte, or '0' for any number and 't' for either boolean.
func jsonKind(value []byte) byte {
	switch c := value[0]; c {
	case '"', '{', '[', 'n', 't':
		return c
	case 'f':
		return 't'
	}
	return '0'
}

// shortText returns the text of a string of at most maxName bytes, or else "".
func shortText(value []byte) string {
	if len(value) == 0 || len(value) > maxName+2 || value[0] != '"' {
		return ""
	}
	return string(jsonscan.Unquote(value))
}

// idKey returns "" for an id that is null or absent.
func idKey(id []byte) string {
	switch {
	case id == nil || id[0] == 'n':
		return ""
	case id[0] == '"':
		id = append([]byte(`"`), jsonscan.Unquote(id)...)
	}
	if len(id) > 2*sha256.Size {
		sum := sha256.Sum256(id)
		return string(sum[:])
	}
	return string(id)
}
