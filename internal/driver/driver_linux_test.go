package driver

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

func newFIFO(t *testing.T) string {
	t.Helper()
	fifo := filepath.Join(t.TempDir(), "held")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	return fifo
}

// requireEndsHolder waits for a process to hold fifo open, and wants it gone after end.
func requireEndsHolder(t *testing.T, fifo string, end func()) {
	t.Helper()
	held, err := os.Open(fifo)
	require.NoError(t, err)
	defer held.Close()
	end()
	require.NoError(t, held.SetDeadline(time.Now().Add(20*time.Second)))
	_, err = io.ReadAll(held)
	require.NoError(t, err)
}

func TestAChildInItsOwnSessionEndsWithTheSubject(t *testing.T) {
	fifo := newFIFO(t)
	spec := shell(`setsid sh -c 'exec 2>&- >"$0"; sleep 30; true' "$1" & read l;`+sayHello+`read l`, fifo)
	spec.Codec = matrix.OwnCodec
	p, err := Start(t.Context(), spec)
	require.NoError(t, err)
	requireEndsHolder(t, fifo, p.Kill)
}

func TestSubjectsEndWithADriverThatIsKilled(t *testing.T) {
	const fifoVar = "ACP_BENCH_TEST_FIFO"
	if fifo := os.Getenv(fifoVar); fifo != "" {
		_, err := Start(t.Context(), shell(sayHello+`sleep 30 >"$1"; true`, fifo))
		require.NoError(t, err)
		time.Sleep(time.Minute)
	}
	fifo := newFIFO(t)
	driver := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	driver.Env = append(os.Environ(), fifoVar+"="+fifo)
	require.NoError(t, driver.Start())
	requireEndsHolder(t, fifo, func() {
		require.NoError(t, driver.Process.Kill())
		require.Error(t, driver.Wait())
	})
}

// A stopped process stands for one that a busy machine does not run.
func TestAStarvedSubjectIsGivenLongerThanAnIdleOne(t *testing.T) {
	start := func() *Process {
		p, err := Start(t.Context(), shell(sayHello+`read l`))
		require.NoError(t, err)
		t.Cleanup(p.Kill)
		return p
	}
	starved, idle := start(), start()
	require.NoError(t, syscall.Kill(starved.PID(), syscall.SIGSTOP))
	longer, cancel := starved.Allow(t.Context(), 500*time.Millisecond)
	defer cancel()
	ctx, cancel := idle.Allow(t.Context(), 700*time.Millisecond)
	defer cancel()

	_, err := idle.Stdio.Borrow(ctx)
	require.ErrorIs(t, err, ErrNoReply)
	require.NoError(t, longer.Err())
	_, err = starved.Stdio.Borrow(longer)
	require.ErrorIs(t, err, ErrNoReply)
}
