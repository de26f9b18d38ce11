// Package textfile reads the text of a file that a user saved.
package textfile

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r as UTF-8. The file may be gzipped, and is UTF-8
// unless a byte-order mark says that it is UTF-16. A gzip file that is cut short
// gives the text that it has, then [io.ErrUnexpectedEOF].
func NewReader(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = buffered
	if string(magic) == "\x1f\x8b" {
		if r, err = gzip.NewReader(r); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), nil
}

// ReadAll returns all the text of r, and refuses more than limit bytes of it.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	r, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(text) > limit {
		return nil, fmt.Errorf("it is over %d MiB, which is too large", limit>>20)
	}
	return text, err
}
