package acp

import (
	"encoding"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/sonic"
)

var codecs = []codec.Codec{codec.Std(), goccy.New(), sonic.New()}

func assertRoundTrip(t *testing.T, data string, v any) {
	t.Helper()
	require.NoError(t, decoder{strict: true}.decode([]byte(data), v), data)
	for _, c := range codecs {
		out, err := c.Append(nil, v)
		require.NoError(t, err)
		assert.JSONEq(t, data, string(out), c.Name())
	}
}

func TestGoldenMessagesRoundTrip(t *testing.T) {
	byPrefix := map[string]any{
		"cancel_notification":         new(CancelNotification),
		"content":                     new(ContentBlock),
		"fs_read_text_file_request":   new(ReadTextFileRequest),
		"fs_read_text_file_response":  new(ReadTextFileResponse),
		"fs_write_text_file_request":  new(WriteTextFileRequest),
		"initialize_request":          new(InitializeRequest),
		"initialize_response":         new(InitializeResponse),
		"new_session_request":         new(NewSessionRequest),
		"new_session_response":        new(NewSessionResponse),
		"permission_outcome":          new(RequestPermissionOutcome),
		"prompt_request":              new(PromptRequest),
		"request_permission_request":  new(RequestPermissionRequest),
		"request_permission_response": new(RequestPermissionResponse),
		"session_update":              new(SessionUpdate),
		"tool_content":                new(ToolCallContent),
	}
	module, err := exec.Command("go", "mod", "download", "-json", "github.com/coder/acp-go-sdk").Output()
	require.NoError(t, err)
	var sdk struct{ Dir string }
	require.NoError(t, json.Unmarshal(module, &sdk))
	files, err := filepath.Glob(filepath.Join(sdk.Dir, "testdata", "json_golden", "*.json"))
	require.NoError(t, err)
	tried := 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		for prefix, v := range byPrefix {
			if strings.HasPrefix(filepath.Base(file), prefix) {
				assertRoundTrip(t, string(data), v)
				tried++
			}
		}
	}
	assert.NotZero(t, tried)
	assert.Len(t, files, tried)
}

func TestAbsentEmptyAndClearedStayApart(t *testing.T) {
	for data, v := range map[string]any{
		`{"sessions":[{"sessionId":"","cwd":"","additionalDirectories":[],"title":""},{"sessionId":"","cwd":""}]}`: new(ListSessionsResponse),
		`{"output":"","truncated":false,"exitStatus":{"exitCode":0}}`:                                              new(TerminalOutputResponse),
		`{"protocolVersion":1,"agentCapabilities":{"loadSession":false,"auth":{}},"authMethods":[]}`:               new(InitializeResponse),
		`{"sessionUpdate":"session_info_update","title":null}`:                                                     new(SessionUpdate),
		`{"sessionUpdate":"compaction_update","compactionId":"c","status":"new","summary":null,"error":""}`:        new(SessionUpdate),
		`{"sessionUpdate":"tool_call_update","toolCallId":"t","content":[],"rawInput":false,"rawOutput":""}`:       new(SessionUpdate),
		`{"id":"a","name":"b","type":"select","currentValue":"c","options":[]}`:                                    new(SessionConfigOption),
		`{"mode":"_voice","message":"m","sessionId":"s","pitch":3}`:                                                new(CreateElicitationRequest),
		`{"sessionUpdate":"subagent_update","sessionId":"s","state":null,"cwd":null,"additionalDirectories":[]}`:   new(SessionUpdate),
		`{"state":"idle","stopReason":"error","error":{"code":-32000,"message":"m"}}`:                              new(StateUpdate),
		`{"action":"accept","content":{}}`:                                                                         new(CreateElicitationResponse),
	} {
		assertRoundTrip(t, data, v)
	}
}

// reach visits t and every type that a value of it can hold.
func reach(t reflect.Type, visit func(reflect.Type)) {
	visit(t)
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		reach(t.Elem(), visit)
	case reflect.Struct:
		for f := range t.Fields() {
			reach(f.Type, visit)
		}
	case reflect.Interface:
		for _, v := range unions[t].variants {
			reach(v.wire, visit)
		}
	}
}

func TestTypesLeaveEncodingToTheCodec(t *testing.T) {
	for _, root := range messageTypes() {
		reach(root, func(typ reflect.Type) {
			assert.False(t, reflect.PointerTo(typ).Implements(reflect.TypeFor[json.Marshaler]()), typ)
			assert.False(t, reflect.PointerTo(typ).Implements(reflect.TypeFor[encoding.TextMarshaler]()), typ)
		})
	}
	for _, method := range []string{MethodReadTextFile, MethodTerminalOutput, MethodListSessions} {
		reach(reflect.TypeOf(NewResult(method)), func(typ reflect.Type) {
			assert.False(t, reflect.PointerTo(typ).Implements(reflect.TypeFor[json.Unmarshaler]()), typ)
		})
	}
}

func TestUnmarshalIntegers(t *testing.T) {
	for literal, ok := range map[string]bool{
		"1000": true, "1e3": true, "1000.0": true,
		"1000.5": false, "-1": false, "65536": false, "1e999999999": false, "1e-999999999": false,
	} {
		var v ProtocolVersion
		if err := Unmarshal([]byte(literal), &v); ok {
			assert.NoError(t, err)
			assert.EqualValues(t, 1000, v)
		} else {
			assert.EqualError(t, err, "want a number that fits uint16", literal)
		}
	}
}
