package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
	"weak"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/peer"
)

// A conversation is what has been said to one process so far.
type conversation struct {
	lastID    int
	sessionID json.RawMessage // nil until a request needs one
}

// errAnswered is an error reply, as opposed to a crash or a hang.
var errAnswered = errors.New("answered with an error")

// begin returns the conversation with a process, which is new unless an earlier task had it.
func (r *Replay) begin(ctx context.Context, process *driver.Process) (*conversation, error) {
	key := weak.Make(process) // a long gate starts thousands, each with its buffers
	stored, known := r.conversations.LoadOrStore(key, new(conversation))
	c := stored.(*conversation)
	if !known && r.script.Answers["roots/list"] != nil {
		// An MCP server asks for the client's roots once the handshake is done, and may refuse
		// every path until it has them. Its question is read only while we wait for a reply.
		for range 2 {
			if _, _, err := c.call(ctx, process, "ping", []byte("null")); err != nil && !errors.Is(err, errAnswered) {
				return nil, err
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return c, nil
}

// connect returns the conversation with a process, and a method's params as they are
// to be sent in it: with its own session's id in place of the recorded one.
func (r *Replay) connect(ctx context.Context, process *driver.Process, method string, recorded [][]byte) (*conversation, [][]byte, error) {
	c, err := r.begin(ctx, process)
	if err != nil {
		return nil, nil, err
	}
	var sent [][]byte
	for _, params := range recorded {
		if r.needsSession(method, params) {
			if c.sessionID == nil {
				var opened struct{ SessionID json.RawMessage }
				err := process.Call(ctx, acp.MethodNewSession, r.newSession, &opened)
				if errors.As(err, new(*peer.Error)) {
					err = fmt.Errorf("%w to %w", errAnswered, err)
				} else if err == nil && opened.SessionID == nil {
					err = errors.New("answered session/new with no sessionId")
				}
				if c.sessionID = opened.SessionID; err != nil {
					return nil, nil, err
				}
			}
			params = withMember(params, "sessionId", c.sessionID)
		}
		sent = append(sent, params)
	}
	return c, sent, nil
}

// sessionParams returns the params for session/new: those recorded, but with this
// folder in place of one that only the recording machine had.
func sessionParams(recorded []byte) json.RawMessage {
	if recorded == nil {
		recorded = []byte(`{"cwd":"","mcpServers":[]}`)
	}
	if _, err := os.Stat(soleText(recorded, "cwd")); err == nil {
		return recorded
	}
	here, _ := os.Getwd() // without it, the agent will say what is wrong
	quoted, _ := json.Marshal(here)
	return withMember(recorded, "cwd", quoted)
}

// withMember returns an object with another value for one of its members.
func withMember(object []byte, member string, value []byte) []byte {
	out, separator := []byte("{"), ""
	_ = jsonscan.Members(object, func(name, v []byte) { // the log's reader has checked it
		if string(name) == member {
			v = value
		}
		quoted, _ := json.Marshal(string(name))
		out, separator = fmt.Appendf(out, "%s%s:%s", separator, quoted, v), ","
	})
	return append(out, '}')
}

// call times one request, and returns the size of its result. Anything but a result
// is an error, since a program that gives up early must never count as fast.
func (c *conversation) call(ctx context.Context, process *driver.Process, method string, params []byte) (took time.Duration, size int, err error) {
	link, err := process.Link(ctx, matrix.Stdio)
	if err != nil {
		return 0, 0, err
	}
	c.lastID++
	request := driver.Request(c.lastID, method, params)
	if jsonscan.IsNull(params) {
		request = append(request[:len(request)-len(`,"params":null}`)], '}')
	}
	frame, took, err := link.RoundTrip(ctx, request)
	if err != nil {
		return 0, 0, err
	}
	switch reply, err := jsonscan.ReadEnvelope(frame, nil); {
	case err != nil:
		return 0, 0, fmt.Errorf("sent a reply that is not JSON: %w", err)
	case reply.Error != nil && !jsonscan.IsNull(reply.Error):
		return 0, 0, fmt.Errorf("%w: %.200s", errAnswered, reply.Error)
	case string(reply.ID) != strconv.Itoa(c.lastID) || reply.Result == nil:
		return 0, 0, fmt.Errorf("sent a line that is not the result of request %d", c.lastID)
	case gaveUp(method, reply.Result):
		return 0, 0, fmt.Errorf("%w: %.200s", errAnswered, reply.Result)
	default:
		return took, len(reply.Result), nil
	}
}

// gaveUp reports whether a result says that the work was not done.
func gaveUp(method string, result []byte) bool {
	member := func(name string) string { return string(jsonscan.Lookup(result, name)) }
	if method == acp.MethodPrompt {
		reason := member("stopReason")
		return reason == `"refusal"` || reason == `"cancelled"`
	}
	return method == traffic.ToolsCall && member("isError") == "true" || member("resultType") == `"input_required"`
}
