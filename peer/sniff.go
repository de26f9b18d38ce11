package peer

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

var frameLimit = fmt.Sprintf("is longer than the frame limit of %d MiB", MaxFrame>>20)

// Oversized returns the error for a frame longer than [MaxFrame]. It reads the
// frame, in constant memory, only until it knows who is waiting on it; the
// transport discards the rest.
func Oversized(frame io.Reader) *FrameError {
	return sniff(bufio.NewReaderSize(frame, 64<<10)).overLimit("the message " + frameLimit)
}

// An outline is what can be told of a frame that cannot be parsed.
type outline struct {
	id             ID
	request, reply bool
}

func (o outline) call() ID {
	if o.reply && !o.request {
		return o.id
	}
	return ID{}
}

func (o outline) overLimit(text string) *FrameError {
	err := &FrameError{Call: o.call(), Err: newError(CodeInvalidRequest, text)}
	if err.Call.IsZero() {
		err.Answer = o.id.orNull()
	}
	return err
}

// longestToken is the length from which a name or id is not worth keeping.
const longestToken = 1 << 10

// wholeValue returns the JSON value that token is, or nil.
func wholeValue(token []byte) []byte {
	if len(token) >= longestToken || jsonscan.Check(token) != nil {
		return nil
	}
	return bytes.TrimSpace(token)
}

// sniff follows only strings and brackets, to find the top level's members.
func sniff(r io.ByteReader) outline {
	var (
		o                 outline
		depth             int
		inString, escaped bool
		member            string // the top level's, from its colon
		token             []byte // the top level's text since its last punctuation
	)
	for o.id.IsZero() || !o.request && !o.reply {
		c, err := r.ReadByte()
		if err != nil {
			break
		}
		switch {
		case escaped:
			escaped = false
		case inString:
			escaped, inString = c == '\\', c != '"'
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			if len(token) == 0 || token[len(token)-1] == ' ' {
				continue
			}
			c = ' ' // one stands for a run of any length
		case depth == 0 && c != '{':
			return o
		case c == '"':
			inString = true
		case c == '{' || c == '[':
			depth++
			continue
		case depth > 1:
			if c == '}' || c == ']' {
				depth--
			}
			continue
		case c == ':':
			member, token = string(jsonscan.Text(wholeValue(token))), token[:0]
			o.reply = o.reply || member == "result" || member == "error"
			continue
		case c == ',' || c == '}':
			switch member {
			case "id":
				o.id = parseID(wholeValue(token))
			case "method":
				e := jsonscan.Envelope{Method: wholeValue(token)}
				o.request = o.request || e.Method == nil || e.HasMethod()
			}
			if member, token = "", token[:0]; c == '}' {
				return o
			}
			continue
		}
		if depth == 1 && len(token) < longestToken {
			token = append(token, c)
		}
	}
	return o
}
