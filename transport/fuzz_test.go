package transport_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/transport"
)

// FuzzFrames holds Stream to a reader that has all the input at once. Each "~"
// stands for a run of about the buffer's length, so that short inputs reach its edges.
func FuzzFrames(f *testing.F) {
	for _, seed := range []string{"a\nb", "\uFEFFa\r\n\r\n \t\n\uFEFF\nb\r", "~\n~a\r\n~ab\r\n~abc\r\n~abcd", "\uFEFF~~\n\n~abc", "\r\r\n"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, input string, halves bool) {
		input = strings.Replace(input, "~", strings.Repeat("x", 64<<10-3), 5)
		var want []string
		for line := range strings.SplitSeq(input, "\n") {
			if line = strings.TrimSuffix(strings.TrimPrefix(line, "\uFEFF"), "\r"); strings.Trim(line, " \t\r") != "" {
				want = append(want, line)
			}
		}

		r := io.Reader(strings.NewReader(input))
		if halves {
			r = iotest.HalfReader(r)
		}
		var frames [][]byte // compared only at the end, since each must be the caller's own
		for s := transport.Stream(r, io.Discard); ; {
			m, err := s.Read()
			if err != nil {
				require.Equal(t, io.EOF, err)
				break
			}
			frames = append(frames, m.Frame)
		}
		require.Len(t, frames, len(want))
		for i, frame := range frames {
			require.True(t, string(frame) == want[i], "frame %d differs", i)
		}
	})
}
