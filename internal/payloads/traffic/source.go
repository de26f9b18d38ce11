package traffic

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// findSources expands folders, leaving out hidden files and repeats.
func findSources(ctx context.Context, names []string, stdin io.Reader) ([]*source, error) {
	var sources []*source
	seen := make(map[string]bool)
	add := func(s *source) {
		key, _ := filepath.Abs(s.name) // at worst, a repeat goes unnoticed
		if key == "" || !seen[key] {
			seen[key], sources = true, append(sources, s)
		}
	}
	for _, name := range names {
		if name == "-" {
			add(&source{name: "standard input", pipe: interruptible(ctx, stdin)})
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return nil, cannotRead(name, err)
		}
		if !info.IsDir() {
			add(&source{name: name})
			continue
		}
		root := name + string(filepath.Separator) // so that a link to a folder is followed
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return cannotRead(path, err)
			}
			hidden := path != root && strings.HasPrefix(entry.Name(), ".")
			if hidden && entry.IsDir() {
				return filepath.SkipDir
			}
			if info, err := os.Stat(path); !hidden && err == nil && info.Mode().IsRegular() {
				add(&source{name: path, inFolder: true})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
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
