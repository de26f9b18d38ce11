package remote

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// eventsOf follows the HTML standard's algorithm, with all the input at once.
func eventsOf(input string) (events []string) {
	input = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(input, "\uFEFF"))
	lines := strings.Split(input, "\n")
	var data []string
	for _, line := range lines[:len(lines)-1] {
		if field, value, _ := strings.Cut(line, ":"); field == "data" {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if line == "" {
			if event := strings.Join(data, "\n"); strings.TrimSpace(event) != "" {
				events = append(events, event)
			}
			data = nil
		}
	}
	return events
}

func readEvents(r io.Reader) (events []string, _ error) {
	for e := newEventReader(r); ; {
		data, err := e.next()
		if err != nil {
			return events, err
		}
		events = append(events, string(data))
	}
}

// In FuzzEvents, each "~" stands for a run of about the buffer's length.
func FuzzEvents(f *testing.F) {
	for _, seed := range []string{
		"data: a\n\n", "\uFEFFdata:a\r\ndata\r\ndata:  b\r\n\r\n", ": c\revent: e\rid: 1\rdata: a\r\rdata: cut", "dat\ndatax: a\n\ndata:\n\n",
		"\xef\xbbdata: a\n\n", "data: ~\r\n\r\ndata:~~\n:~\n\n", "data: a\r\n\ndata: b\n\r\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		long := strings.Replace(input, "~", strings.Repeat("x", 32<<10-8), 5)
		for text, r := range map[*string]io.Reader{&long: strings.NewReader(long), &input: iotest.OneByteReader(strings.NewReader(input))} {
			got, err := readEvents(r)
			require.Equal(t, eventsOf(*text), got)
			require.Contains(t, []error{errEventsEnded, io.ErrUnexpectedEOF}, err)
		}
	})
}

func TestHalfAnEventIsNotACleanEnd(t *testing.T) {
	for input, want := range map[string]error{"data: a\n\n:": errEventsEnded, "data: a": io.ErrUnexpectedEOF, "data: a\n": io.ErrUnexpectedEOF} {
		_, err := readEvents(strings.NewReader(input))
		assert.Equal(t, want, err, "%q", input)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAnEventIsReturnedWithoutWaitingForMore(t *testing.T) {
	for _, input := range []string{"data:a\n\n", "data:a\r\r", "data:a\r\n\r", "data:a\n:\n\n", "data:a\nd\n\n"} {
		data, err := newEventReader(io.MultiReader(strings.NewReader(input), readerFunc(func([]byte) (int, error) {
			t.Errorf("read past %q", input)
			return 0, io.EOF
		}))).next()
		require.NoError(t, err)
		assert.Equal(t, "a", string(data))
	}
}

// A body reports its failure once, and may then seem to have ended.
func TestAFailureIsNeverLost(t *testing.T) {
	for _, input := range []string{"", "\xef", ": a comment", "da", "data", "data:", "data: a", "data: a\r"} {
		failed := false
		_, err := readEvents(io.MultiReader(strings.NewReader(input), readerFunc(func([]byte) (int, error) {
			if failed {
				return 0, io.EOF
			}
			failed = true
			return 0, assert.AnError
		})))
		assert.Equal(t, assert.AnError, err, "%q", input)
	}
}
