package traffic

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/textfile"
)

// A source is one file of traffic. It is read twice: its head, to learn its
// layout, and then all of it.
type source struct {
	name     string
	inFolder bool
	layout

	// A pipe cannot be opened again, so it stays open and its head is kept.
	pipe io.Reader
	head bytes.Buffer

	ledger ledger
	err    error // what ended the reading, if not the end of the file
}

// findSources expands folders, and leaves out repeats.
func findSources(ctx context.Context, names []string, stdin io.Reader) (sources []*source, err error) {
	seen := make(map[string]bool)
	add := func(s *source) {
		key, _ := filepath.Abs(s.name) // at worst, a repeat goes unnoticed
		if key == "" || !seen[key] {
			seen[key], sources = true, append(sources, s)
		}
	}
	for _, name := range names {
		switch info, err := os.Stat(name); {
		case name == "-":
			add(&source{name: "standard input", pipe: interruptible(ctx, stdin)})
		case err != nil:
			return nil, cannotRead(name, err)
		case !info.IsDir():
			add(&source{name: name})
		default:
			if err := walk(name, add); err != nil {
				return nil, err
			}
		}
	}
	return sources, nil
}

// walk adds the files in a folder and below it, but for those that are hidden.
func walk(dir string, add func(*source)) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return cannotRead(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil || strings.HasPrefix(entry.Name(), "."):
		case info.Mode().IsRegular():
			add(&source{name: path, inFolder: true})
		case entry.IsDir(): // and no link, which might lead in a circle
			if err := walk(path, add); err != nil {
				return err
			}
		}
	}
	return nil
}

func cannotRead(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w", render.Text(name), record.Cause(err))
}

// read calls use with the file's text from its start, or with its head alone.
func (s *source) read(ctx context.Context, headOnly bool, use func(*scanner)) {
	raw := io.MultiReader(&s.head, s.pipe)
	if s.pipe == nil {
		f, err := os.Open(s.name)
		if s.err = err; err != nil {
			return
		}
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			defer f.Close()
			defer context.AfterFunc(ctx, func() { f.Close() })()
			raw = f
		} else {
			context.AfterFunc(ctx, func() { f.Close() })
			s.pipe = interruptible(ctx, f)
		}
	}
	if s.pipe != nil && headOnly {
		raw = io.TeeReader(s.pipe, &s.head)
	}
	if raw, s.err = textfile.NewReader(raw); s.err != nil {
		return
	}
	if headOnly {
		raw = io.LimitReader(raw, surveyBytes)
	}
	text := newScanner(raw)
	if use(text); !errors.Is(text.err, io.EOF) {
		s.err = text.err
	}
}

// messages yields the whole file's messages, then sets err.
func (s *source) messages(ctx context.Context) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		s.read(ctx, false, func(text *scanner) {
			s.ledger.file = s.name
			if m := s.plainResult(text); m != nil {
				s.ledger.found = true
				yield(m)
				return
			}
			for m := range s.ledger.messages(text) {
				if s.place(m); !yield(m) {
					return
				}
			}
		})
	}
}

// plainResult returns the file as a reply, if it is one JSON value and no log.
// Outside a folder it must also look like a known method's result, or else naming
// the wrong file would give numbers and no complaint.
func (s *source) plainResult(text *scanner) *message {
	if s.hasMessages {
		return nil
	}
	value := bytes.TrimSpace(text.rest())
	if jsonscan.Check(value) != nil {
		return nil
	}
	for range new(ledger).messages(scanBytes(bytes.Clone(value))) {
		return nil // it is past the head
	}
	method := guessMethod(value)
	if method == "" && !s.inFolder {
		return nil
	}
	return &message{kind: result, method: cmp.Or(method, Unknown), body: compact(value)}
}

// interruptible returns a reader of in that ctx can end, even while it waits.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, in)
		w.CloseWithError(err)
	}()
	return r
}
