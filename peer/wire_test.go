package peer_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

var update = flag.Bool("update", false, "rewrite the replies in testdata/wire")

var actor = methods{
	"nil":    returning(nil, nil),
	"wait":   untilCancelled,
	"error":  returning(nil, &peer.Error{Code: -32002, Message: "no \"such\" file", Data: object{"uri": "x"}}),
	"plain":  returning(nil, errors.New("boom")),
	"quota":  returning(nil, errors.New(`{"reason":"quota"}`)),
	"panic":  func(context.Context, *peer.Request) (any, error) { panic("boom") },
	"goexit": func(context.Context, *peer.Request) (any, error) { runtime.Goexit(); return nil, nil },
	"echo": func(_ context.Context, req *peer.Request) (any, error) {
		var params json.RawMessage
		err := req.Decode(&params)
		return params, err
	},
	"ask": func(ctx context.Context, req *peer.Request) (any, error) {
		var answer any
		err := req.Conn().Call(ctx, "question", nil, &answer)
		return answer, err
	},
}

// TestTranscripts sends each "-> " line of a file, and expects the "<- " lines
// after it and nothing else. Other lines are comments.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/wire/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			want := strings.ReplaceAll(string(text), "\r\n", "\n")
			onWire(t, actor.handle, func(t *testing.T, w *wire) {
				if got := replay(t, w, want); *update {
					require.NoError(t, os.WriteFile(file, []byte(got), 0o600))
				} else {
					assert.Equal(t, want, got)
				}
			})
		})
	}
}

func replay(t *testing.T, w *wire, transcript string) string {
	replies := make(chan string, 100)
	go func() {
		for line, err := w.out.ReadString('\n'); err == nil; line, err = w.out.ReadString('\n') {
			replies <- line
		}
	}()
	var got strings.Builder
	for line := range strings.Lines(transcript) {
		if !strings.HasPrefix(line, "<- ") {
			got.WriteString(line)
		}
		if frame, ok := strings.CutPrefix(line, "-> "); ok {
			require.NoError(t, w.send(strings.TrimSuffix(frame, "\n")))
			for synctest.Wait(); len(replies) > 0; {
				got.WriteString("<- " + <-replies)
			}
		}
	}
	return got.String()
}
