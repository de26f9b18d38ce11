package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A reply is a frame taken apart. The peer's own parser is not used for this:
// it is under test, and it forgives what the suite must not.
type reply struct {
	frame   []byte
	id      string // as idKey gives it; empty if there is none
	result  []byte
	failure *replyError
	inArray bool // it came as the answer to a batch
}

type replyError struct {
	code int
	data []byte
}

const nullID = "null"

// errNotReply is for a request or notification, which a subject is free to send.
var errNotReply = errors.New("a request or notification")

// parseReply returns what it could make of frame, and why that is not a valid reply.
func parseReply(frame []byte) (*reply, error) {
	r := &reply{frame: frame}
	m, err := members(frame)
	if err != nil {
		return r, err
	}
	r.id, r.result = idKey(m["id"]), m["result"]
	switch {
	case !utf8.Valid(frame):
		return r, errors.New("a line that is not UTF-8")
	case bytes.IndexByte(frame, '\n') >= 0:
		return r, errors.New("a frame of several lines")
	case !sameJSON(m["jsonrpc"], []byte(`"2.0"`)):
		return r, errors.New(`a line without "jsonrpc":"2.0"`)
	case m["method"] != nil && r.result == nil && m["error"] == nil:
		return r, errNotReply
	case r.id == "":
		return r, errors.New("a reply with no id")
	case r.result != nil && m["error"] != nil:
		return r, errors.New("a reply with both result and error")
	case r.result != nil:
		return r, nil
	case m["error"] == nil:
		return r, errors.New("a reply with neither result nor error")
	}
	e, malformed := members(m["error"])
	code, err := strconv.Atoi(string(e["code"]))
	if malformed != nil || err != nil || !bytes.HasPrefix(e["message"], []byte(`"`)) {
		return r, errors.New("an error that is not an object with an integer code and a message")
	}
	r.failure = &replyError{code, e["data"]}
	return r, nil
}

func members(object []byte) (map[string][]byte, error) {
	var repeated error
	m := map[string][]byte{}
	err := jsonscan.Members(object, func(name, value []byte) {
		if m[string(name)] != nil {
			repeated = fmt.Errorf("a line with %.40q twice", name)
		}
		m[string(name)] = value
	})
	if err != nil {
		return nil, errors.New("a line that is not a JSON object")
	}
	return m, repeated
}

// idKey is equal for all spellings of one string. A number must keep its digits.
func idKey(id []byte) string {
	if len(id) > 0 && id[0] == '"' {
		return `"` + string(jsonscan.Unquote(id))
	}
	return string(id)
}

func (r *reply) failedWith(code int) bool { return r.failure != nil && r.failure.code == code }

// datum returns a member of the error's data, or nil.
func (r *reply) datum(name string) []byte {
	if r.failure == nil {
		return nil
	}
	data, _ := members(r.failure.data) // data need not be an object
	return data[name]
}

func (r *reply) isLate() bool { return string(r.datum("late")) == "true" }

// report returns the result of a staged case, or the zero report.
func (r *reply) report() (staged report) {
	_ = json.Unmarshal(r.result, &staged)
	return staged
}

// show makes a subject's bytes fit to print: short, on one line, and with
// nothing that a terminal would act on.
func show(text []byte) string {
	const head, tail = 240, 60
	if len(text) <= 2*head {
		return visible(text)
	}
	end, resume := head, len(text)-tail
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[end]); i++ {
		end--
	}
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[resume]); i++ {
		resume++
	}
	return fmt.Sprintf("%s …%d bytes… %s", visible(text[:end]), resume-end, visible(text[resume:]))
}

func visible(text []byte) string {
	var b strings.Builder
	for len(text) > 0 {
		c, n := utf8.DecodeRune(text)
		if unicode.IsPrint(c) && (c != utf8.RuneError || n > 1) {
			b.WriteRune(c)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(string(text[:n])), `"`))
		}
		text = text[n:]
	}
	return b.String()
}
