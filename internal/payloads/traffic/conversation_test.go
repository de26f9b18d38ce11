package traffic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A sent is one message of a made-up conversation, and the truth about it.
type sent struct {
	from   Side
	kind   kind
	id     int
	method string
	body   string
}

type conversation []sent

func ask(from Side, id int, method string) sent { return sent{from, request, id, method, `{}`} }

func (s sent) gets(body string) sent { return sent{-s.from, result, s.id, s.method, body} }

func (s sent) fails() sent {
	return sent{-s.from, failure, s.id, s.method, `{"code":-32800,"message":"Cancelled"}`}
}

var update = sent{from: agent, method: "session/update", body: `{"sessionId":"s"}`}

// sample has the two sides using ids 1 and 2 at once, with an error for each side.
var sample = func() conversation {
	hello, open := ask(client, 0, "initialize"), ask(client, 1, "session/prompt")
	again := ask(client, 2, "session/prompt")
	read, output := ask(agent, 1, "fs/read_text_file"), ask(agent, 2, "terminal/output")
	return conversation{
		hello, hello.gets(`{"protocolVersion":1}`),
		open, read, open.fails(), read.gets(`{"content":"naïve {\"id\": 1} </b> 🙂\n"}`),
		again, update, output, output.fails(), again.gets(`{"stopReason":"refusal"}`),
	}
}()

func (s sent) frame() string {
	switch s.kind {
	case notification:
		return fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, s.method, s.body)
	case request:
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, s.id, s.method, s.body)
	case result:
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`, s.id, s.body)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"error":%s}`, s.id, s.body)
}

func (c conversation) lines(format func(sent) string) string {
	var b strings.Builder
	for _, s := range c {
		if line := format(s); line != "" {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}

func (c conversation) bare() string { return c.lines(sent.frame) }

func (c conversation) from(side Side) conversation {
	return slices.DeleteFunc(slices.Clone(c), func(s sent) bool { return s.from != side })
}

func (c conversation) tee(side Side) string { return c.from(side).bare() }

func (c conversation) wrapped() string {
	return c.lines(func(s sent) string {
		return fmt.Sprintf(`{"at":"10:00","direction":%q,"message":%s}`, map[Side]string{client: "out", agent: "in"}[s.from], s.frame())
	})
}

func (c conversation) zed() string {
	return indent(array(c.lines(func(s sent) string {
		id, kind := fmt.Sprint(s.id), [...]string{"notification", "request", "response", "response"}[s.kind]
		if s.kind == notification {
			id = "null"
		}
		return fmt.Sprintf(`{"_direction":%q,"_type":%q,"id":%s,"method":%q,"params":%s}`,
			map[Side]string{client: "outgoing", agent: "incoming"}[s.from], kind, id, s.method, s.body)
	})))
}

func array(lines string) string {
	return "[" + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",") + "]"
}

func indent(value string) string {
	var b bytes.Buffer
	if err := json.Indent(&b, []byte(value), "", "  "); err != nil {
		panic(err)
	}
	return b.String()
}

// truth is what a reader should find.
func (c conversation) truth() map[string]Method {
	rows := make(map[string]Method)
	for _, s := range c {
		if m := rows[s.method]; s.kind >= result {
			rows[s.method] = Method{s.method, m.Responses + 1, m.Errors + int(s.kind-result), m.Bytes + int64(len(s.body)), max(m.Largest, len(s.body))}
		}
	}
	return rows
}

func (s *Summary) byMethod() map[string]Method {
	rows := make(map[string]Method)
	for _, m := range s.Methods {
		rows[m.Method] = m
	}
	return rows
}

// save writes texts to files named 0, 1 and so on in a new folder.
func save(t testing.TB, texts ...string) []string {
	var files []string
	dir := t.TempDir()
	for i, text := range texts {
		files = append(files, filepath.Join(dir, fmt.Sprint(i)))
		require.NoError(t, os.WriteFile(files[i], []byte(text), 0o600))
	}
	return files
}

func summaryOf(t testing.TB, texts ...string) *Summary {
	t.Helper()
	sum, err := Recording{Files: save(t, texts...)}.Summarize(t.Context(), nil)
	require.NoError(t, err)
	return sum
}
