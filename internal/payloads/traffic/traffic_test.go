package traffic

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestEveryFormReadsAlike(t *testing.T) {
	forms := map[string][]string{
		"bare":           {sample.bare()},
		"wrapped":        {sample.wrapped()},
		"zed":            {sample.zed()},
		"tee":            {sample.tee(client), sample.tee(agent)},
		"tee, reversed":  {sample.tee(agent), sample.tee(client)},
		"indented":       {sample.lines(func(s sent) string { return indent(s.frame()) })},
		"array":          {array(sample.bare())},
		"array in a key": {`{"version":1,"messages":` + array(sample.wrapped()) + `}`},
		"no newlines":    {strings.ReplaceAll(sample.bare(), "\n", "")},
		"no jsonrpc":     {strings.ReplaceAll(sample.bare(), `"jsonrpc":"2.0",`, "")},
		"timestamps":     {sample.lines(func(s sent) string { return `[10:00:01] {main} "acp" --> ` + s.frame() + " (3 ms)" })},
		"stderr":         {sample.lines(func(s sent) string { return "warn: {\n" + `{"level":"info","id":1,"method":"GET"}` + "\n" + s.frame() })},
		"logfmt":         {sample.lines(func(s sent) string { return fmt.Sprintf("level=INFO msg=frame data=%q n=1", s.frame()+"\n") })},
		"in strings": {sample.lines(func(s sent) string {
			quoted, _ := json.Marshal(s.frame() + "\n")
			return `{"log":` + string(quoted) + `}`
		})},
	}
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	savings := map[string]func(string) string{
		"as it is":   func(s string) string { return s },
		"CRLF":       strings.NewReplacer("\n", "\r\n").Replace,
		"escaped":    strings.NewReplacer("ï", `\u00EF`, "🙂", `\ud83d\ude42`, "</", `\u003c\/`).Replace,
		"PowerShell": func(s string) string { s, _ = utf16.String(s); return s },
	}
	digest := summaryOf(t, sample.bare()).Digest
	for form, texts := range forms {
		for saving, resave := range savings {
			t.Run(form+"/"+saving, func(t *testing.T) {
				var saved []string
				for _, text := range texts {
					saved = append(saved, resave(text))
				}
				sum := summaryOf(t, saved...)
				assert.Equal(t, sample.truth(), sum.byMethod())
				assert.Equal(t, [2]int{5, 1}, [2]int{sum.Requests, sum.Notifications})
				assert.Equal(t, digest, sum.Digest)
				if form != "stderr" {
					assert.Empty(t, sum.Warnings)
				}
			})
		}
	}
	assert.NotEqual(t, digest, summaryOf(t, strings.Replace(sample.bare(), "refusal", "refusaL", 1)).Digest)
}

func TestOwnProtocolLog(t *testing.T) {
	var log bytes.Buffer
	near, far := transport.Memory()
	server := peer.New(far, peer.Options{Handler: func(_ context.Context, req *peer.Request) (any, error) {
		if req.Method == "_fail" {
			return nil, peer.MethodNotFound(req.Method)
		}
		return []int{1, 2}, nil
	}})
	caller := peer.New(transport.Logged(near, &log), peer.Options{})
	require.NoError(t, caller.Call(t.Context(), "_list", nil, new(any)))
	require.Error(t, caller.Call(t.Context(), "_fail", nil, new(any)))
	require.NoError(t, errors.Join(caller.Close(), server.Close()))

	sum, err := Recording{Files: []string{"-"}}.Summarize(t.Context(), &log)
	require.NoError(t, err)
	assert.Equal(t, Method{"_list", 1, 0, 5, 5}, sum.byMethod()["_list"])
	assert.Equal(t, 1, sum.byMethod()["_fail"].Errors)
	assert.Empty(t, sum.Warnings)
}

func TestFolderOfResults(t *testing.T) {
	files := save(t, indent(`{"content":"a"}`), `{"content":[{"type":"text"}]}`, `[1, 2]`, `{"sessions":[]}`, "notes", `{"content":"b`)
	dir := filepath.Dir(files[0])
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".hidden"), []byte(`{}`), 0o600))

	sum, err := Recording{Files: []string{dir, files[0]}}.Summarize(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, []Method{
		{"tools/call", 1, 0, 29, 29}, {"fs/read_text_file", 1, 0, 15, 15}, {"session/list", 1, 0, 15, 15}, {Unknown, 1, 0, 5, 5},
	}, sum.Methods)
	assert.Equal(t, []Skip{{files[4], NotJSON, 1, []Span{{1, 1}}}, {files[5], Damaged, 1, []Span{{1, 1}}}}, sum.Skipped)
}

// Wherever a file is cut, each reply that is still whole is counted, and no other.
func TestCutAnywhere(t *testing.T) {
	count := func(text string) (n int) {
		for m := range new(ledger).messages(newScanner(strings.NewReader(text))) {
			if m.isReply() {
				n++
			}
		}
		return n
	}
	for _, format := range []func(conversation) string{conversation.bare, conversation.zed} {
		text := format(sample)
		var whole [][2]int
		for i, s := range sample {
			record := strings.Trim(format(sample[i:i+1]), "[]\n ")
			if at := strings.Index(text, record); s.kind >= result {
				whole = append(whole, [2]int{at, at + len(record)})
			}
		}
		for cut := range len(text) {
			var before, after int
			for _, span := range whole {
				if span[1] <= cut {
					before++
				} else if span[0] >= cut {
					after++
				}
			}
			require.Equal(t, before, count(text[:cut]), "up to %d", cut)
			require.Equal(t, after, count(text[cut:]), "from %d", cut)
			require.Equal(t, before+len(whole), count(text[:cut]+text), "started again at %d", cut)
		}
	}
}

func TestSkippedLinesAreNamedAndNotQuoted(t *testing.T) {
	good := strings.Split(sample.bare(), "\n")
	sum := summaryOf(t, strings.Join([]string{
		`en":"SECRET"}}`,
		good[0],
		"SECRET on stderr",
		"",
		"10:00 " + good[1],
		`{"token":"SECRET",`, `"level":"debug"}`,
		`{"jsonrpc":"2.0","id":9,"result":{"_meta":{},"content":"SECRET`,
		"SECRET again", "and again",
		strings.Repeat(`{"SECRET":`, 10_002),
	}, "\n"))
	file := sum.Skipped[0].File
	assert.Equal(t, []Skip{
		{file, NotJSON, 4, []Span{{1, 1}, {3, 3}, {9, 10}}},
		{file, NotMessage, 2, []Span{{6, 7}}},
		{file, Damaged, 1, []Span{{8, 8}}},
		{file, TooLarge, 1, []Span{{11, 11}}},
	}, sum.Skipped)
	assert.Equal(t, file+": skipped 4 lines, not a JSON object: lines 1, 3, 9-10", sum.Warnings[0])
	assert.NotContains(t, fmt.Sprint(*sum), "SECRET")

	noisy := summaryOf(t, strings.Repeat("noise\n"+sample[1].frame()+"\n", maxSpans+5))
	assert.Contains(t, noisy.Skipped[0].String(), "37, 39, and 5 more")
}

func TestCompressedAndCutShort(t *testing.T) {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, sample.bare())
	require.NoError(t, errors.Join(err, w.Flush()))
	sum := summaryOf(t, b.String())
	assert.Equal(t, sample.truth(), sum.byMethod())
	assert.Contains(t, sum.Warnings[0], "cut short")
}

func TestNothingToRead(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "no JSON-RPC messages",
		"[]":                "no JSON-RPC messages",
		`{"name":"SECRET"}`: "not a JSON-RPC message: line 1",
	} {
		_, err := Recording{Files: save(t, text)}.Summarize(t.Context(), nil)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
	_, err := Recording{Files: []string{filepath.Join(t.TempDir(), "absent")}}.Summarize(t.Context(), nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestSilentInputCanBeInterrupted(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(w, "read, and then nothing")
		cancel()
	}()
	_, err := Recording{Files: []string{"-"}}.Summarize(ctx, silent)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestMethodNamesStayText(t *testing.T) {
	sum := summaryOf(t, `{"id":1,"method":"\u001b[2J|<b>","params":{}} {"id":1,"result":0}`)
	for format, want := range map[string]string{"text": `\x1b[2J|<b>`, "markdown": `\\x1b\[2J\|\<b\>`} {
		var b strings.Builder
		require.NoError(t, render.Write(&b, format, sum))
		assert.Contains(t, b.String(), want)
	}
}
