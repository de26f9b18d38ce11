package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func zipped(t *testing.T, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	require.NoError(t, errors.Join(err, w.Close()))
	return b.Bytes()
}

func TestEveryEncodingReadsAlike(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	for _, enc := range encodings {
		for _, text := range []string{"", "1", "12 µs\r\n", strings.Repeat("日本語 🙂\n", 500)} {
			saved, err := enc.NewEncoder().Bytes([]byte(text))
			require.NoError(t, err)
			for _, file := range [][]byte{saved, zipped(t, saved)} {
				got, err := ReadAll(iotest.OneByteReader(bytes.NewReader(file)), 1<<20)
				require.NoError(t, err)
				require.Equal(t, text, string(got))
			}
		}
	}
}

func TestErrors(t *testing.T) {
	file := zipped(t, []byte("some text"))
	got, err := ReadAll(bytes.NewReader(file[:len(file)-4]), 1<<20)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.Equal(t, "some text", string(got))

	_, err = ReadAll(bytes.NewReader(zipped(t, make([]byte, 1<<20+1))), 1<<20)
	require.Error(t, err)
}
