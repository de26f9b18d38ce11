package host

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A goroutine that changes threads must not subtract one thread's clock from another's.
func TestTimeSurvivesAChangeOfThread(t *testing.T) {
	for range 500 {
		before := CPUTime()
		used := Time(func() {
			runtime.Gosched()
			time.Sleep(time.Microsecond)
		}).CPU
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
	all, cpu := affinity(), last(t)

	Vacate(cpu)
	require.Equal(t, all.Count() == 1, affinity().IsSet(cpu))
	require.True(t, Pin(cpu))
	require.Equal(t, 1, affinity().Count())
	require.True(t, affinity().IsSet(cpu))
	Release()
	require.Equal(t, all, affinity())
}

// last returns the CPU that a process would claim if it were alone.
func last(t *testing.T) int {
	cpu, file := claim(rand.Int64N(1 << 40))
	require.NoError(t, unix.Close(file))
	return cpu
}

func TestClaimsDiffer(t *testing.T) {
	set, offset, seen := allowed(), rand.Int64N(1<<40), map[int]bool{}
	for range set.Count() + 1 {
		cpu, file := claim(offset)
		defer unix.Close(file)
		require.False(t, seen[cpu], "CPU %d was claimed twice", cpu)
		seen[cpu] = true
	}
	require.True(t, seen[AnyCPU], "one more run than there are CPUs goes unpinned")
}

func TestClaimsDifferAcrossContainers(t *testing.T) {
	const variable = "ACP_BENCH_TEST_CLAIM"
	if offset, err := strconv.ParseInt(os.Getenv(variable), 10, 64); err == nil {
		cpu, _ := claim(offset)
		fmt.Println(cpu)
		return
	}
	offset := rand.Int64N(1 << 40)
	ours, file := claim(offset)
	defer unix.Close(file)

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), fmt.Sprint(variable, "=", offset))
	child.SysProcAttr = &unix.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWIPC}
	var out strings.Builder
	if child.Stdout = &out; child.Start() != nil {
		t.Skip("this system lets no user make namespaces")
	}
	require.NoError(t, child.Wait())
	var theirs int
	_, err := fmt.Sscan(out.String(), &theirs)
	require.NoError(t, err)
	require.NotEqual(t, ours, theirs)
}

func TestConfineReachesDescendants(t *testing.T) {
	launcher := exec.CommandContext(t.Context(), "sh", "-c", "exec 3<&0; cat <&3 & echo $!; wait")
	in, _ := launcher.StdinPipe()
	out, _ := launcher.StdoutPipe()
	require.NoError(t, launcher.Start())
	defer func() { require.NoError(t, errors.Join(in.Close(), launcher.Wait())) }()
	var child int
	_, err := fmt.Fscan(out, &child)
	require.NoError(t, err)

	for _, cpu := range []int{last(t), AnyCPU} {
		require.True(t, Confine(launcher.Process.Pid, cpu))
		got := new(unix.CPUSet)
		require.NoError(t, unix.SchedGetaffinity(child, got))
		require.Equal(t, only(cpu), got)
	}
}

func TestTimeKeepsWaitingAndLeavesOutWhatWasTaken(t *testing.T) {
	const span = 30 * time.Millisecond
	require.GreaterOrEqual(t, Time(func() { time.Sleep(span) }).Elapsed, span)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer Release()
	require.True(t, Pin(last(t)))
	rival := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done") // it inherits the CPU
	require.NoError(t, rival.Start())
	defer func() { _ = errors.Join(rival.Process.Kill(), rival.Wait()) }()

	// The runtime parks a goroutine that runs for 10 ms, which counts as a wait, so the spins are short.
	for range 1000 {
		start := Now()
		took := Time(func() {
			for Now() < start+time.Millisecond { //nolint:revive // it spins
			}
		})
		if wall := Now() - start; wall > 2*took.CPU && took.Elapsed <= took.CPU {
			return
		}
	}
	t.Fatal("the rival's turns were never left out")
}

func TestStealIsAShareOfTheTimeWanted(t *testing.T) {
	require.InDelta(t, 0.25, Ticks{Worked: 130, Stolen: 15}.StealSince(Ticks{Worked: 100, Stolen: 5}), 1e-9)
	require.Zero(t, Ticks{}.StealSince(Ticks{}))
	one := ReadTicks(last(t))
	require.Positive(t, one.Worked)
	require.LessOrEqual(t, one.Worked, ReadTicks(AnyCPU).Worked)
}

func TestModelIn(t *testing.T) {
	for info, want := range map[string]string{
		"processor\t: 0\nmodel name\t: AMD EPYC\n":                     "AMD EPYC",
		"processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd49\n": "Arm Neoverse N2",
		"CPU implementer\t: 0x48\nCPU part\t: 0xd01\n":                 "arm64 implementer 0x48, part 0xd01",
		"": "",
	} {
		require.Equal(t, want, modelIn(info))
	}
}
