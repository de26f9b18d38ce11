package traffic

import (
	"bytes"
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
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/textfile"
)

// A source is one file of traffic. It is read twice: its head, to learn its
// layout, and then all of it.
type source struct {
	name     string
	path     string
	inFolder bool
	layout

	// A pipe cannot be opened again, so it stays open and its head is kept.
	pipe io.ReadCloser
	head bytes.Buffer

	useful bool // it held a message or a result
	ledger ledger
	err    error // what ended the reading, if not the end of the file
}

// findSources expands folders, leaving out hidden files and repeats.
func findSources(names []string, stdin io.Reader) ([]*source, error) {
	var sources []*source
	seen := make(map[string]bool)
	add := func(s *source) {
		key, _ := filepath.Abs(s.path) // at worst, a repeat goes unnoticed
		if key == "" || !seen[key] {
			seen[key], sources = true, append(sources, s)
		}
	}
	for _, name := range names {
		if name == "-" {
			add(&source{name: "standard input", path: name, pipe: io.NopCloser(stdin)})
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return nil, cannotRead(name, err)
		}
		if !info.IsDir() {
			add(&source{name: name, path: name})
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
				add(&source{name: path, path: path, inFolder: true})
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
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", render.Text(name), err)
}

// survey reads the head of the file to set its layout.
func (s *source) survey(ctx context.Context) error {
	var raw io.Reader
	if s.pipe == nil {
		f, err := os.Open(s.path)
		if err != nil {
			return cannotRead(s.name, err)
		}
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			defer f.Close()
			raw = f
		} else {
			s.pipe = f
		}
	}
	if s.pipe != nil {
		s.pipe = interruptible(ctx, s.pipe)
		raw = io.TeeReader(s.pipe, &s.head)
	}
	raw, err := textfile.NewReader(cancelable{ctx, raw})
	if err != nil {
		return err
	}
	head := newScanner(io.LimitReader(raw, surveyBytes))
	s.layout = survey(messages(head, new(ledger)))
	return nil // the second reading will meet any error again
}

// messages yields the whole file's messages, then sets err.
func (s *source) messages(ctx context.Context) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		raw := io.MultiReader(&s.head, s.pipe)
		if s.pipe == nil {
			f, err := os.Open(s.path)
			if err != nil {
				s.err = err
				return
			}
			defer f.Close()
			raw = f
		}
		if raw, s.err = textfile.NewReader(cancelable{ctx, raw}); s.err != nil {
			return
		}
		text := newScanner(raw)
		s.ledger.file = s.name
		if m, ok := s.plainResult(text); ok {
			s.useful = true
			yield(m)
		} else {
			messages(text, &s.ledger)(func(m *message) bool {
				m.from = s.senderOf(m)
				return yield(m)
			})
			s.useful = s.ledger.used > 0
		}
		if !errors.Is(text.err, io.EOF) {
			s.err = text.err
		}
	}
}

// plainResult returns the file as a reply, if it is one JSON value and no log.
// Outside a folder it must also look like a result of ACP's, or else naming
// the wrong file would give numbers and no complaint.
func (s *source) plainResult(text *scanner) (*message, bool) {
	if s.hasMessages {
		return nil, false
	}
	value := bytes.TrimSpace(text.rest())
	if jsonscan.Check(value) != nil {
		return nil, false
	}
	for range messages(scanBytes(value), new(ledger)) {
		return nil, false // it is past the head
	}
	method := outlineOf(value).guess
	if method == "" && !s.inFolder {
		return nil, false
	}
	if method == "" {
		method = Unknown
	}
	return &message{kind: result, method: method, body: value}, true
}

func (s *source) close() {
	if s.pipe != nil {
		s.pipe.Close()
	}
}

// messages yields the messages that text holds, each good until the next, and
// enters everything else in l.
func messages(text *scanner, l *ledger) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		defer l.flush()
		found := false
		note := func(m *message) bool {
			found = true
			return yield(m)
		}
		for p, ok := text.next(); ok; p, ok = text.next() {
			found = false
			if p.object != nil {
				if !unwrap(p.object, "", 0, note) {
					return
				}
				if !p.isLoss() {
					p.reason = NotMessage
				}
			}
			if found {
				l.use(p)
			} else {
				l.skip(p)
			}
		}
	}
}

// A cancelable reader fails once its context ends.
type cancelable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancelable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// interruptible returns a reader of pipe that ctx can end while it waits.
func interruptible(ctx context.Context, pipe io.ReadCloser) io.ReadCloser {
	r, w := io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		defer pipe.Close()
		_, err := io.Copy(w, pipe)
		w.CloseWithError(err)
	}()
	return r
}
