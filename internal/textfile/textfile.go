// Package textfile reads text however it was saved.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// sniffLen is how much of a file decides its encoding.
const sniffLen = 4096

// NewReader returns the text of r as UTF-8, with no leading byte-order mark.
// It reads UTF-8, UTF-16 and UTF-32, with or without a mark and with or without
// gzip, and takes bytes that are not valid UTF-8 for Windows-1252. Line endings
// are left as they are. A gzip file that is cut short gives the text that it
// has, then [io.ErrUnexpectedEOF].
func NewReader(r io.Reader) io.Reader {
	return &reader{source: r}
}

// A reader puts off looking at its source until the first Read, which can
// report an error.
type reader struct {
	source, text io.Reader
}

func (r *reader) Read(p []byte) (int, error) {
	if r.text == nil {
		r.text = open(r.source)
	}
	return r.text.Read(p)
}

func open(r io.Reader) io.Reader {
	head, r := peek(r)
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return failed{err}
		}
		head, r = peek(unzipped)
	}
	text := bufio.NewReader(transform.NewReader(r, decoder(head)))
	first, _, err := text.ReadRune()
	if err != nil {
		return failed{err}
	}
	if first != '\ufeff' {
		_ = text.UnreadRune() // cannot fail after ReadRune
	}
	return text
}

// peek returns the start of r, and a reader of all of r.
func peek(r io.Reader) ([]byte, io.Reader) {
	buffered := bufio.NewReaderSize(r, 16*sniffLen)
	head, err := buffered.Peek(sniffLen)
	if err != nil {
		return head, io.MultiReader(bytes.NewReader(head), failed{err})
	}
	return head, buffered
}

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

// decoder chooses by the byte-order mark or, failing that, by where the zero
// bytes fall: logs and reports are largely ASCII, which wider encodings pad.
func decoder(head []byte) transform.Transformer {
	var zeros [4]int
	for i, c := range head[:len(head)&^3] {
		if c == 0 {
			zeros[i%4]++
		}
	}
	quads, even, odd := len(head)/4, zeros[0]+zeros[2], zeros[1]+zeros[3]
	marked := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	padded := func(high, low int) bool { return high > max(1, quads/8) && high > 4*low }
	padded32 := func(top, high, low int) bool { return top == quads && high > quads/2 && low < top }

	switch {
	case marked("\xef\xbb\xbf"):
		return utf8Or1252{}
	case marked("\xff\xfe\x00\x00"), padded32(zeros[3], zeros[2], zeros[0]):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM).NewDecoder()
	case marked("\x00\x00\xfe\xff"), padded32(zeros[0], zeros[1], zeros[3]):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM).NewDecoder()
	case marked("\xff\xfe"), !marked("\xfe\xff") && padded(odd, even):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case marked("\xfe\xff"), padded(even, odd):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return utf8Or1252{}
}
