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
	"golang.org/x/text/encoding/unicode/utf32"
)

func zipped(t *testing.T, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	require.NoError(t, errors.Join(err, w.Close()))
	return b.Bytes()
}

func TestEveryEncodingReadsAlike(t *testing.T) {
	encodings := map[string]encoding.Encoding{
		"utf-8":    unicode.UTF8,
		"utf-16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf-16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"utf-32le": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		"utf-32be": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	}
	texts := []string{"", "{}", "12 µs\r\n", strings.Repeat("{\"text\":\"日本語の文章、一つ 🙂 \ufffd\"}\n", 500)}
	for name, enc := range encodings {
		t.Run(name, func(t *testing.T) {
			for _, text := range texts {
				for _, mark := range []string{"", "\ufeff"} {
					saved, err := enc.NewEncoder().Bytes([]byte(mark + text))
					require.NoError(t, err)
					for _, file := range [][]byte{saved, zipped(t, saved)} {
						got, err := io.ReadAll(NewReader(iotest.OneByteReader(bytes.NewReader(file))))
						require.NoError(t, err)
						require.Equal(t, text, string(got))
					}
				}
			}
		})
	}
}

func TestOtherBytes(t *testing.T) {
	long := strings.Repeat("é", 3*sniffLen)
	hole := strings.Repeat("\x00", 2*sniffLen) // as log rotation leaves
	for file, want := range map[string]string{
		"caf\xe9 \x80 5":              "café € 5",
		long + "\xb5s":                long + "µs",
		strings.Repeat("\xe9", 12288): long,
		hole + "text":                 hole + "text",
		"a\x00 stray zero":            "a\x00 stray zero",
	} {
		got, err := io.ReadAll(NewReader(strings.NewReader(file)))
		require.NoError(t, err)
		require.Equal(t, want, string(got))
	}
}

func TestErrorsFollowTheTextBeforeThem(t *testing.T) {
	file := zipped(t, []byte("some text"))
	got, err := io.ReadAll(NewReader(bytes.NewReader(file[:len(file)-4])))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.Equal(t, "some text", string(got))

	got, err = io.ReadAll(NewReader(iotest.TimeoutReader(strings.NewReader("once"))))
	require.ErrorIs(t, err, iotest.ErrTimeout)
	require.Equal(t, "once", string(got))
}
