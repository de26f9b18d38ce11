package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
)

// errAnswered is an error reply, as opposed to a crash or a hang. The details that
// follow it may quote the log.
var errAnswered = errors.New("answered with an error")

func answered(process *driver.Process, details string) error {
	return fmt.Errorf("%w: %.200s", errAnswered, process.Mask(details))
}

// call times one request. Its result is good until the process is next used. Anything
// but a result is an error, since a program that gives up early must never count as fast.
func (r *Replay) call(ctx context.Context, process *driver.Process, method string, params []byte) ([]byte, time.Duration, error) {
	params, err := r.inSession(ctx, process, method, params)
	if err != nil {
		return nil, 0, err
	}
	id := int(r.lastID.Add(1))
	frame, took, err := process.Stdio.RoundTrip(ctx, driver.Request(id, method, params))
	if err != nil {
		return nil, 0, err
	}
	reply, err := jsonscan.ReadEnvelope(frame, nil)
	switch {
	case reply.Error != nil && !jsonscan.IsNull(reply.Error):
		err = answered(process, string(reply.Error))
	case err != nil || string(reply.ID) != strconv.Itoa(id) || reply.Result == nil:
		err = fmt.Errorf("sent a line that is not the result of request %d", id)
	case gaveUp(method, reply.Result):
		err = answered(process, string(reply.Result))
	}
	return reply.Result, took, err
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

// inSession returns params with the process's own session in place of a recorded one.
// What is sent by default gets none, since opening a session is not harmless.
func (r *Replay) inSession(ctx context.Context, process *driver.Process, method string, params []byte) ([]byte, error) {
	if method == traffic.ToolsCall || !slices.Contains(r.allowed, method) || jsonscan.Lookup(params, "sessionId") == nil {
		return params, nil
	}
	id, err := process.Session(ctx, r.newSession)
	if driver.IsReply(err) {
		err = answered(process, err.Error())
	}
	return withMember(params, "sessionId", id), err
}

// onThisMachine returns the params of session/new with the current folder in place of
// one that only the recording machine had.
func onThisMachine(params []byte) []byte {
	if _, err := os.Stat(soleText(params, "cwd")); err == nil {
		return params
	}
	here, _ := os.Getwd() // without it, the agent will say what is wrong
	quoted, _ := json.Marshal(here)
	return withMember(params, "cwd", quoted)
}

// withMember returns a compact object with another value for a member, if it has that.
func withMember(object []byte, name string, value []byte) []byte {
	old := jsonscan.Lookup(object, name)
	if old == nil {
		return object
	}
	member := func(value []byte) []byte { return fmt.Appendf(nil, "%q:%s", name, value) }
	return bytes.ReplaceAll(object, member(old), member(value))
}
