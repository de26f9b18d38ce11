package conformancetest_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/conformance/conformancetest"
	"github.com/acp-bench/acp-bench/peer"
)

// forgetful checks results, and not error data.
type forgetful struct{}

func (forgetful) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	if r.Error != nil {
		return r.Value(), nil
	}
	return r.Encode(c)
}

const failVar = "ACP_BENCH_TEST_FORGETFUL"

func TestForgetful(t *testing.T) {
	if os.Getenv(failVar) == "" {
		t.Skip("it is meant to fail, for TestRunFailsTheTest")
	}
	t.Run("a name (with) signs+", func(t *testing.T) { conformancetest.Run(t, forgetful{}, codec.Std()) })
}

func TestRunFailsTheTest(t *testing.T) {
	exe, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), exe, "-test.run=^TestForgetful$")
	cmd.Env = append(os.Environ(), failVar+"=1")
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	for _, transport := range []string{"stdio", "ws", "http", "memory"} {
		require.Contains(t, string(out), "error/opaque-data on "+transport)
		require.Contains(t, string(out), "error/invalid-raw-data on "+transport)
	}
	require.NotRegexp(t, `(result|typed|wire|subject)/\S+ on `, string(out), "nothing else should fail")
}
