//go:build unix

package cli

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/record"
)

func TestClosedPipesCostNoRun(t *testing.T) {
	if host.Instrumented() != "" {
		t.Skip("an instrumented build refuses to time")
	}
	r, closed, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, r.Close())
	defer closed.Close()
	status := func(args ...string) int {
		cmd := exec.Command("acp-bench", args...)
		cmd.Stdout, cmd.Stderr = closed, closed
		_ = cmd.Run() // the status tells
		return cmd.ProcessState.ExitCode()
	}

	dir := t.TempDir()
	assert.Equal(t, exitOK, status("run", "--strategy", "single", "--codec", "direct", "--path", "encode",
		"--shape", "file", "--size", "1KB", "--rounds", "1", "--out", dir))
	run, err := record.Read(dir)
	require.NoError(t, err)
	assert.NotEmpty(t, run.Series)
	assert.Equal(t, exitBrokenPipe, status("report", dir))
}
