package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
	"github.com/acp-bench/acp-bench/peer"
)

// These tests read the marks from the schema, not from what was generated.
const (
	onError   = "x-deserialize-default-on-error"
	onNull    = "x-deserialize-default-on-null"
	skipItems = "x-deserialize-skip-invalid-items"
)

type object = map[string]any

// schemaNodes returns each object in the schema's definitions, by its pointer from there.
var schemaNodes = sync.OnceValues(func() (map[string]object, error) {
	file, err := acpschema.File()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	nodes := map[string]object{}
	var index func(at string, v any)
	index = func(at string, v any) {
		switch v := v.(type) {
		case object:
			nodes[strings.TrimPrefix(at, "/")] = v
			for name, child := range v {
				index(at+"/"+name, child)
			}
		case []any:
			for i, child := range v {
				index(fmt.Sprint(at, "/", i), child)
			}
		}
	}
	var root object
	err = json.Unmarshal(data, &root)
	index("", root["$defs"])
	return nodes, err
})

func isMarked(node object) bool {
	return node[onError] == true || node[onNull] == true || node[skipItems] == true
}

func isValid(pointer string, v any) bool {
	data, _ := json.Marshal(v)
	return acpschema.Validate(pointer, data) == nil
}

// A site is a marked member that a message has.
type site struct {
	pointer  string // in the schema
	node     object
	required bool
	path     string // in the message, as mutate spells it
	owner    object
	name     string
}

// tolerates reports whether the site's marks cover one of mutate's changes.
func (s site) tolerates(change string) bool {
	rest, ok := strings.CutPrefix(change, s.path)
	return ok && (s.node[onNull] == true && rest == " = <nil>" ||
		s.node[onError] == true && (strings.HasPrefix(rest, " = ") || rest[0] == '.' || rest[0] == '['))
}

// markedIn follows the schema through a valid message of the definition named.
func markedIn(t *testing.T, def string, message any) (sites []site) {
	nodes, err := schemaNodes()
	require.NoError(t, err)
	var walk func(at, path string, v any)
	walk = func(at, path string, v any) {
		node := nodes[at]
		if node == nil || v == nil {
			return
		}
		if ref, ok := node["$ref"].(string); ok {
			walk(strings.TrimPrefix(ref, "#/$defs/"), path, v)
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			parts, _ := node[keyword].([]any)
			for i := range parts {
				if part := fmt.Sprint(at, "/", keyword, "/", i); keyword == "allOf" || isValid(part, v) {
					walk(part, path, v)
					break
				}
			}
		}
		switch v := v.(type) {
		case []any:
			for _, item := range v {
				walk(at+"/items", path+"[]", item)
			}
		case object:
			required, _ := node["required"].([]any)
			for _, name := range slices.Sorted(maps.Keys(v)) {
				member := at + "/properties/" + name
				if nodes[member] == nil {
					member = at + "/additionalProperties"
				} else if isMarked(nodes[member]) {
					sites = append(sites, site{member, nodes[member], slices.Contains(required, any(name)), path + "." + name, v, name})
				}
				walk(member, path+"."+name, v[name])
			}
		}
	}
	walk(def, def, message)
	return sites
}

// faults are values of which some suit no member that has a type.
var faults = []any{"other", 1.5, -1, true, object{}, []any{true}}

// exercise tries each of the site's marks, and reports whether the message let it.
func (s site) exercise(t *testing.T, read func() any) bool {
	original := s.owner[s.name]
	defer func() { s.owner[s.name] = original }()
	with := func(v any) any {
		s.owner[s.name] = v
		return read()
	}
	items, _ := original.([]any)
	if s.node[skipItems] == true && len(items) == 0 {
		return false
	}
	intact := read()
	if delete(s.owner, s.name); s.required {
		s.owner[s.name] = []any{}
	}
	fallback := read()

	if s.node[onNull] == true {
		assert.Equal(t, fallback, with(nil), "%s = null", s.path)
	}
	for _, fault := range append(faults, nil) {
		if s.node[skipItems] == true && !isValid(s.pointer+"/items", fault) {
			assert.Equal(t, intact, with(slices.Concat([]any{fault}, items, []any{fault})), "%s has an item %v", s.path, fault)
		}
		_, isArray := fault.([]any)
		if s.node[onError] == true && !isValid(s.pointer, fault) && (!isArray || s.node[skipItems] != true) {
			assert.Equal(t, fallback, with(fault), "%s = %v", s.path, fault)
		}
	}
	return true
}

func TestEveryMarkIsHonoured(t *testing.T) {
	acpschema.Need(t)
	done := map[string]bool{}
	try := func(typ reflect.Type, v any) {
		var message any
		data, _ := json.Marshal(v)
		require.NoError(t, json.Unmarshal(data, &message))
		if request, ok := v.(*CreateElicitationRequest); ok && reflect.TypeOf(*request).Kind() == reflect.Map {
			return // an unknown mode is passed on as it came
		}
		// As params and as a result.
		read := func() any {
			data, _ := json.Marshal(message)
			strict, lax := reflect.New(typ).Interface(), reflect.New(typ).Interface()
			require.NoError(t, decoder{strict: true}.decode(data, strict), "%s", data)
			require.NoError(t, Unmarshal(data, lax), "%s", data)
			require.Equal(t, strict, lax)
			return strict
		}
		for _, s := range markedIn(t, typ.Name(), message) {
			done[s.pointer] = done[s.pointer] || s.exercise(t, read)
		}
	}
	samples(10, try)
	r := rand.New(rand.NewPCG(5, 6))
	for _, deep := range []reflect.Type{reflect.TypeFor[MultiSelectItems](), reflect.TypeFor[IdleStateUpdate]()} { // which few messages reach
		for range 20 {
			try(deep, arbitrary(r, deep).Addr().Interface())
		}
	}

	nodes, _ := schemaNodes()
	var missed []string
	for pointer, node := range nodes {
		if isMarked(node) && !done[pointer] {
			missed = append(missed, pointer)
		}
	}
	// The peer reads this one itself, and takes any value for it.
	assert.ElementsMatch(t, []string{"CancelRequestNotification/properties/_meta"}, missed)
}

func TestParamsAreTolerated(t *testing.T) {
	overEachTransport(t, func(t *testing.T, dial dialer) {
		got := make(chan any, 1)
		agent := dial(Agent{NewSession: func(_ context.Context, _ ClientConn, p NewSessionRequest) (NewSessionResponse, error) {
			got <- p
			return NewSessionResponse{}, nil
		}}.Handler())
		for _, params := range []any{NewSessionRequest{}, object{"cwd": "", "mcpServers": nil, "_meta": 7}} {
			require.NoError(t, agent.Call(t.Context(), MethodNewSession, params, nil))
			assert.Equal(t, NewSessionRequest{MCPServers: []MCPServer{}}, <-got)
		}
		assertCode(t, peer.CodeInvalidParams, agent.Call(t.Context(), MethodNewSession, object{"cwd": ""}, nil), "mcpServers: required")

		client := dial(Client{SessionUpdate: func(_ context.Context, _ AgentConn, n SessionNotification) error {
			got <- n.Update.Variant()
			return nil
		}}.Handler())
		good := PlanEntry{Priority: PlanEntryPriorityLow, Status: PlanEntryStatusPending}
		plan := SessionNotification{Update: Plan{Entries: []PlanEntry{{Priority: "urgent"}, good}}.AsSessionUpdate()}
		require.NoError(t, client.Notify(t.Context(), MethodSessionUpdate, plan))
		assert.Equal(t, Plan{Entries: []PlanEntry{good}}, <-got)
		assert.ErrorContains(t, ClientConn{client}.SessionUpdate(t.Context(), plan), "priority: want one of", "tolerance is for readers")
	})
}

func TestResultsAreTolerated(t *testing.T) {
	test := func(t *testing.T, dial dialer) {
		answering := func(result string) *peer.Conn {
			return dial(func(context.Context, *peer.Request) (any, error) { return json.RawMessage(result), nil })
		}
		list, err := AgentConn{answering(`{"sessions":[{"sessionId":"a"},{"sessionId":"b","cwd":"/","title":7}],"_meta":{"n":1}}`)}.
			ListSessions(t.Context(), ListSessionsRequest{})
		require.NoError(t, err)
		assert.Equal(t, ListSessionsResponse{Sessions: []SessionInfo{{SessionID: "b", Cwd: "/"}}, Meta: object{"n": 1.0}}, list)

		opened, err := AgentConn{answering(`{"sessionId":"s","modes":{},"_meta":{"n":9007199254740993}}`)}.NewSession(t.Context(), NewSessionRequest{})
		require.NoError(t, err)
		assert.Equal(t, NewSessionResponse{SessionID: "s", Meta: object{"n": int64(9007199254740993)}}, opened)

		output, err := ClientConn{answering(`{"output":"x","truncated":false,"exitStatus":{"exitCode":-1}}`)}.
			TerminalOutput(t.Context(), TerminalOutputRequest{})
		require.NoError(t, err)
		assert.Equal(t, TerminalOutputResponse{Output: "x", ExitStatus: &TerminalExitStatus{}}, output)

		_, err = ClientConn{answering(`null`)}.WriteTextFile(t.Context(), WriteTextFileRequest{})
		assert.NoError(t, err)
		_, err = ClientConn{answering(`{"content":7}`)}.ReadTextFile(t.Context(), ReadTextFileRequest{})
		assert.ErrorContains(t, err, "content: want a string, got a number")
	}
	overEachTransport(t, test)
	for _, c := range codecs {
		t.Run(c.Name(), func(t *testing.T) {
			test(t, func(h peer.Handler) *peer.Conn {
				a, b := pipes()
				served, caller := peer.New(a, peer.Options{Handler: h}), peer.New(b, peer.Options{Codec: c})
				t.Cleanup(func() { _, _ = caller.Close(), served.Close() })
				return caller
			})
		})
	}
}
