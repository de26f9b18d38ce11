package report

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A browser is one tab of headless Chromium, driven over the DevTools protocol
// on a pair of pipes.
type browser struct {
	t       *testing.T
	in      io.Writer
	out     *bufio.Reader
	session string
	lastID  int
	events  []devtoolsMessage // since the last open
}

type devtoolsMessage struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

type object = map[string]any

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && runtime.GOOS != "windows" {
			return path
		}
	}
	if os.Getenv("ACP_BENCH_NO_SKIP") == "1" {
		t.Fatal("chromium is not on PATH")
	}
	t.Skip("chromium is not on PATH")
	return ""
}

func startBrowser(t *testing.T) *browser {
	path := findChromium(t)
	profile, err := os.MkdirTemp("", "acp-bench-chromium") //nolint:usetesting // its children may still write here as it is removed, which fails t.TempDir
	require.NoError(t, err)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	theirIn, ourIn, err := os.Pipe()
	require.NoError(t, err)
	ourOut, theirOut, err := os.Pipe()
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	require.NoError(t, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		ourIn.Close() // which tells it to exit
		_ = cmd.Wait()
		cancel()
		ourOut.Close()
		os.RemoveAll(profile)
	})

	b := &browser{t: t, in: ourIn, out: bufio.NewReader(ourOut)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", nil, nil)
	}
	return b
}

func (b *browser) read() devtoolsMessage {
	data, err := b.out.ReadBytes(0)
	require.NoError(b.t, err, "chromium ended")
	var m devtoolsMessage
	require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &m))
	if m.Method != "" {
		b.events = append(b.events, m)
	}
	return m
}

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.lastID++
	request := object{"id": b.lastID, "method": method}
	if params != nil {
		request["params"] = params
	}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	require.NoError(b.t, err)
	_, err = b.in.Write(append(data, 0))
	require.NoError(b.t, err)
	m := b.read()
	for m.ID != b.lastID {
		m = b.read()
	}
	require.Empty(b.t, string(m.Error), method)
	if result != nil {
		require.NoError(b.t, json.Unmarshal(m.Result, result))
	}
}

// open loads a file in a window of the given width, and returns its URL.
func (b *browser) open(file string, width int) string {
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(file)}).String()
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.events = nil
	b.call("Page.navigate", object{"url": address}, nil)
	for b.eval(`location.protocol === "file:" && document.readyState`) != "complete" {
		time.Sleep(10 * time.Millisecond)
	}
	return address
}

func (b *browser) eval(expression string) any {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true}, &reply)
	require.Empty(b.t, string(reply.ExceptionDetails), expression)
	return reply.Result.Value
}

// click presses the mouse on an element, so one that is covered or has no size is missed.
func (b *browser) click(element string) {
	at := b.eval(`{
		const element = ` + element + `;
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect();
		[box.left + box.width / 2, box.top + box.height / 2]
	}`).([]any)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}, nil)
	}
}

// complaints returns what the page has put in the console, and any dialog or
// request of its own.
func (b *browser) complaints(page string) (all []string) {
	for _, e := range b.events {
		switch e.Method {
		case "Network.requestWillBeSent":
			var sent struct{ Request struct{ URL string } }
			require.NoError(b.t, json.Unmarshal(e.Params, &sent))
			if sent.Request.URL != page && sent.Request.URL != "data:," {
				all = append(all, "request for "+sent.Request.URL)
			}
		case "Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Page.javascriptDialogOpening":
			all = append(all, e.Method+" "+string(e.Params))
		}
	}
	return all
}
