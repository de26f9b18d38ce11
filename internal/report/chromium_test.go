package report

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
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
	address string            // of the file that is open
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

	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 9*time.Minute)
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

// within returns the browser for use in a subtest.
func (b *browser) within(t *testing.T) *browser {
	outer := b.t
	b.t = t
	t.Cleanup(func() { b.t = outer })
	return b
}

// open loads a file afresh in a window of the given width.
func (b *browser) open(file string, width int) {
	b.resize(width)
	b.address = (&url.URL{Scheme: "file", Path: filepath.ToSlash(file), RawQuery: strconv.Itoa(b.lastID)}).String() // new to the browser
	b.events = nil
	b.load("Page.navigate", object{"url": b.address})
}

func (b *browser) resize(width int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 720, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// load calls a method that replaces the document, and waits for the new one.
func (b *browser) load(method string, params object) {
	seen := len(b.events)
	b.call(method, params, nil)
	for !slices.ContainsFunc(b.events[seen:], func(e devtoolsMessage) bool { return e.Method == "Page.frameNavigated" }) {
		b.read()
	}
	b.await(`document.readyState === "complete"`)
}

func (b *browser) back() {
	var history struct {
		CurrentIndex int
		Entries      []struct{ ID int }
	}
	b.call("Page.getNavigationHistory", nil, &history)
	b.load("Page.navigateToHistoryEntry", object{"entryId": history.Entries[history.CurrentIndex-1].ID})
}

// await waits for a condition, and for the page to finish whatever it has begun.
func (b *browser) await(condition string) {
	b.t.Helper()
	for start := time.Now(); b.eval(condition+` && !document.querySelector("[aria-busy]")`) != true; time.Sleep(5 * time.Millisecond) {
		require.Less(b.t, time.Since(start), time.Minute, condition)
	}
}

// each returns an expression of e for each visible element that matches.
func (b *browser) each(selector, expression string) []any {
	b.t.Helper()
	return b.eval(fmt.Sprintf(`%s.map(e => %s)`, visible(selector), expression)).([]any)
}

// text returns what can be read in the elements that match, with bars between them.
func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.eval(visible(selector) + `.map(e => e.innerText ?? e.textContent).join("|")`).(string)
}

func visible(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility() && e.getClientRects().length)`, selector)
}

// press presses keys, each named as in a KeyboardEvent.
func (b *browser) press(keys ...string) {
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13}[key]}
		if len(key) == 1 {
			event["text"] = key
		}
		b.call("Input.dispatchKeyEvent", event, nil)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key}, nil)
		b.await("true")
	}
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
	b.await("true")
}

// complaints returns what the page has put in the console, and any dialog or
// request of its own.
func (b *browser) complaints() (all []string) {
	for _, e := range b.events {
		switch e.Method {
		case "Network.requestWillBeSent":
			var sent struct{ Request struct{ URL string } }
			require.NoError(b.t, json.Unmarshal(e.Params, &sent))
			if sent.Request.URL != b.address && sent.Request.URL != "data:," {
				all = append(all, "request for "+sent.Request.URL)
			}
		case "Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Page.javascriptDialogOpening":
			all = append(all, e.Method+" "+string(e.Params))
		}
	}
	return all
}
