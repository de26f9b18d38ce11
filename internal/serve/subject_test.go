package serve

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// connect returns a way to call a new subject, with params and result as JSON.
func connect(t *testing.T) func(method, params string) (string, error) {
	near, far := net.Pipe()
	served := make(chan error)
	go func() { served <- Program{}.Serve(t.Context(), transport.Stream(far, far)) }()
	conn := peer.New(transport.Stream(near, near), peer.Options{})
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return func(method, params string) (string, error) {
		var result json.RawMessage
		err := conn.Call(t.Context(), method, json.RawMessage(params), &result)
		return string(result), err
	}
}

func TestLoadAndGet(t *testing.T) {
	call := connect(t)
	for params, want := range map[string]string{
		`{"key":"k","value":{"n":9007199254740993,"x":0.5}}`:                         `{"n":9007199254740993,"x":0.5}`,
		`{"key":"k","value":null}`:                                                   `null`,
		`{"key":"k","method":"no/such","value":[1,"two"]}`:                           `[1,"two"]`,
		`{"key":"k","method":null,"value":1}`:                                        `1`,
		`{"key":"k","method":"fs/read_text_file","value":{"content":"x","extra":1}}`: `{"content":"x"}`,
	} {
		loaded, err := call("_bench/load", params)
		require.NoError(t, err)
		assert.Equal(t, "{}", loaded)
		got, err := call("_bench/get", `{"key":"k"}`)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestBadParams(t *testing.T) {
	call := connect(t)
	_, err := call("_bench/load", `{"key":"k","value":1}`)
	require.NoError(t, err)
	for _, test := range []struct{ method, params, want string }{
		{"_bench/load", `{"key":"k"}`, `"value" is missing`},
		{"_bench/load", `{"key":1,"value":1}`, `"key" has the wrong type`},
		{"_bench/load", `[]`, "not a JSON object"},
		{"_bench/load", `{"key":"k","method":"fs/read_text_file","value":{"content":1}}`, "fs/read_text_file"},
		{"_bench/get", `{"key":"other"}`, "nothing is loaded"},
		{"_bench/sample", `{"key":"k","path":"ws"}`, "not timed in process"},
		{"_bench/burst", `{"n":1}`, "has begun"},
		{"_bench/start_profile", `{"kind":"heat"}`, "unknown kind"},
	} {
		_, err := call(test.method, test.params)
		assert.ErrorContains(t, err, "-32602", test)
		assert.ErrorContains(t, err, test.want)
	}
	got, err := call("_bench/get", `{"key":"k"}`)
	require.NoError(t, err)
	assert.Equal(t, "1", got, "a load that fails loses nothing")
}

func TestALoadReadsFilesOnlyInTheDriversFolder(t *testing.T) {
	root := t.TempDir()
	folder := filepath.Join(root, "payloads")
	require.NoError(t, os.Mkdir(folder, 0o700))
	snapshot, err := payloads.Snapshot([]payloads.Payload{{JSON: []byte("1")}, {JSON: []byte("[2]")}})
	require.NoError(t, err)
	for _, dir := range []string{root, folder} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "set"), snapshot, 0o600))
	}
	load := func(call func(method, params string) (string, error), file string) error {
		_, err := call("_bench/load", fmt.Sprintf(`{"key":"k","snapshot":%q}`, file))
		return err
	}
	assert.Error(t, load(connect(t), filepath.Join(folder, "set")), "no folder was named")

	t.Setenv(contract.SnapshotsEnv, folder)
	call := connect(t)
	assert.Error(t, load(call, "../set"))
	assert.Error(t, load(call, filepath.Join(root, "set")))
	require.NoError(t, load(call, "set"))
	got, err := call("_bench/get", `{"key":"k#1"}`)
	require.NoError(t, err)
	assert.Equal(t, "[2]", got)
	assert.NotEqual(t, -1, debug.SetGCPercent(100), "a get turns the collector back on")
}
