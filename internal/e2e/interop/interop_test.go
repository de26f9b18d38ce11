package interop

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	_ "github.com/acp-bench/acp-bench/subject" // so that a change to what serve runs voids a cached pass
)

// The turn that every test takes: a greeting, then a link to a file of 1 MB.
const (
	greeting = "Echo this «file» 😀: "
	fileURI  = "file:///project/caf%C3%A9%20menu.go"
	filePath = "/project/café menu.go"
)

var binDir string

func TestMain(m *testing.M) {
	if os.Getenv(beAgent) != "" {
		serveSDKAgent()
		return
	}
	var err error
	if binDir, err = os.MkdirTemp("", "interop"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	exe := filepath.Join(binDir, "acp-bench.exe") // Windows needs the suffix, and the rest do not mind
	if out, err := exec.Command("go", "build", "-o", exe, "../../../cmd/acp-bench").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return exe, nil
})

// serveCommand returns the words that run acp-bench serve.
func serveCommand(t *testing.T, c matrix.Contender) []string {
	t.Helper()
	exe, err := build()
	require.NoError(t, err)
	return []string{exe, "serve", "--strategy", c.Strategy, "--codec", c.Codec}
}

// eachContender runs a test once for each strategy, each under another codec.
func eachContender(t *testing.T, test func(*testing.T, matrix.Contender)) {
	codecs := catalog.Builtin.Usable()
	for i, strategy := range catalog.Builtin.Axes().Strategies {
		c := matrix.Contender{Strategy: strategy, Codec: codecs[len(codecs)-1-i%len(codecs)].Name()}
		t.Run(c.String(), func(t *testing.T) { test(t, c) })
	}
}

// bounded returns a context that keeps a hang from outlasting its test.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

type child struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
}

// start runs a command, and ends it with the test.
func start(t *testing.T, words []string) child {
	t.Helper()
	cmd := exec.CommandContext(bounded(t), words[0], words[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("stderr of %s:\n%s", words[0], &stderr)
		}
	})
	return child{cmd, stdin, stdout}
}

func fileContent(t *testing.T) string {
	t.Helper()
	content := ""
	for _, shape := range []matrix.Shape{matrix.File, matrix.Terminal} {
		p, err := payloads.Generate(shape, matrix.MB*3/5, 1)
		require.NoError(t, err)
		v, err := p.Value()
		require.NoError(t, err)
		switch v := v.(type) {
		case *acp.ReadTextFileResponse:
			content += v.Content + "\u2028\x00"
		case *acp.TerminalOutputResponse:
			content += v.Output
		}
	}
	require.Greater(t, len(content), int(matrix.MB))
	return content
}

// requireEcho keeps a megabyte out of the message of a failure.
func requireEcho(t *testing.T, content, got string) {
	t.Helper()
	require.True(t, got == greeting+content, "want %d bytes, got %d: %.200q", len(greeting+content), len(got), got)
}
