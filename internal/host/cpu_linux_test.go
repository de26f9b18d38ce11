package host

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A goroutine that changes threads must not subtract one thread's clock from another's.
func TestDuringSurvivesAChangeOfThread(t *testing.T) {
	for range 500 {
		before := CPUTime()
		used := CPUTimeDuring(func() {
			runtime.Gosched()
			time.Sleep(time.Microsecond)
		})
		require.Positive(t, used)
		require.LessOrEqual(t, used, CPUTime()-before)
	}
}

func TestPinVacateAndRelease(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	affinity := func() *unix.CPUSet {
		set := new(unix.CPUSet)
		require.NoError(t, unix.SchedGetaffinity(0, set))
		return set
	}
	all, cpu := affinity(), ChooseCPU()

	Vacate(cpu)
	require.Equal(t, all.Count() == 1, affinity().IsSet(cpu))
	require.True(t, Pin(cpu))
	require.Equal(t, 1, affinity().Count())
	require.True(t, affinity().IsSet(cpu))
	Release()
	require.Equal(t, all, affinity())
}
