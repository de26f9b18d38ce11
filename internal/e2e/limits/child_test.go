package limits

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
	"github.com/acp-bench/acp-bench/transport/remote"
)

// childVariable names the transport that the test binary is to serve, as a child.
const childVariable = "ACP_BENCH_LIMITS_CHILD"

// mostMemory leaves a fifth to spare of the 400 MB that the manual promises.
const mostMemory = 320e6

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	switch os.Getenv(childVariable) {
	case "stdio":
		_ = serve(transport.Stdio()).Wait() // the parent judges
	case "ws", "http":
		l, err := remote.Listen("127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		fmt.Printf("http://%s/acp\n", l.Addr())
		go func() { panic(remote.NewServer(func(t peer.Transport) { serve(t) }).Serve(l)) }()
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		goleak.VerifyTestMain(m)
	}
}

// serve runs the child's side of a connection.
func serve(t peer.Transport) *peer.Conn {
	counted, released := 0, make(chan struct{})
	return peer.New(t, peer.Options{Logger: quiet, Handler: func(ctx context.Context, req *peer.Request) (any, error) {
		var p struct {
			Length int
			File   string
		}
		switch req.Method {
		case "block":
			<-released
		case "release":
			close(released)
		case "count":
			counted++
		case "report":
			return nil, req.Conn().Notify(ctx, "counted "+strconv.Itoa(counted), nil)
		case "ask":
			return nil, req.Conn().Call(ctx, "question", nil, nil)
		case "text":
			err := req.Decode(&p)
			return strings.Repeat("x", p.Length), err
		case "await": // a file, since the connection will be blocked
			err := req.Decode(&p)
			for err == nil && !exists(p.File) {
				time.Sleep(10 * time.Millisecond)
			}
			return nil, err
		}
		return nil, nil
	}})
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// overEach runs test against a fresh child on each transport named, or on all.
// It then checks that the connection still works, and the child's peak memory.
func overEach(t *testing.T, test func(*testing.T, link), transports ...string) {
	if transports == nil {
		transports = []string{"stdio", "ws", "http", "memory"}
	}
	for _, name := range transports {
		t.Run(name, func(t *testing.T) {
			if name == "memory" && os.Getenv(childVariable) == "" {
				rerunInChild(t)
				return
			}
			l, pid := connect(t, name)
			defer l.Close()
			defer time.AfterFunc(2*time.Minute, func() { l.Close() }).Stop() // turns a hang into a failure
			require.Nil(t, l.call(t, "initialize", "{}").Error)
			test(t, l)
			assert.Nil(t, l.call(t, "ping", "{}").Error)
			checkPeak(t, pid)
		})
	}
}

// rerunInChild runs both ends of a memory transport in a process of their own.
func rerunInChild(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env = childEnv("memory")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
	t.Logf("%s", regexp.MustCompile("peak .*").Find(out))
}

func childEnv(transport string) []string {
	return append(os.Environ(), childVariable+"="+transport, "GORACE=atexit_sleep_ms=0")
}

func connect(t *testing.T, name string) (_ link, pid int) {
	if name == "memory" {
		near, far := transport.Memory()
		serve(far)
		return link{near}, os.Getpid()
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = childEnv(name), os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	if name == "stdio" {
		return link{transport.Stream(stdout, stdin)}, cmd.Process.Pid
	}
	url, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return link{dial(t, name, url)}, cmd.Process.Pid
}

func dial(t *testing.T, name, url string) peer.Transport {
	dial := remote.DialWS
	if name == "http" {
		dial = remote.DialHTTP
	}
	near, err := dial(t.Context(), url)
	require.NoError(t, err)
	return near
}

// checkPeak reads /proc, because the peak that wait reports starts from the parent's.
func checkPeak(t *testing.T, pid int) {
	if runtime.GOOS != "linux" || host.Instrumented() != "" {
		t.Log("peak memory is measured only on Linux, in a build that is not instrumented")
		return
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(line, &kib)
	require.NoError(t, err)
	t.Logf("peak resident memory: %.0f MB", kib*1024/1e6)
	assert.Less(t, kib*1024, mostMemory)
}

// A link speaks raw frames to a child.
type link struct{ peer.Transport }

func (l link) send(frame []byte) error { return l.Write(&peer.Message{Frame: frame}) }

func (l link) receive(t *testing.T) *peer.Message {
	t.Helper()
	m, err := l.Read()
	require.NoError(t, err)
	require.NoError(t, m.Parse())
	return m
}

func (l link) call(t *testing.T, method, params string) *peer.Message {
	t.Helper()
	require.NoError(t, l.send(request(0, method, params)))
	m := l.receive(t)
	require.Equal(t, peer.IntID(0), m.ID)
	return m
}

func request(id int, method, params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

func notification(method, params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params)
}
