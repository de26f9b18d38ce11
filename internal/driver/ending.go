package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/internal/mask"
)

// The usual causes of an [Ending].
var (
	ErrExited  = errors.New("the subject exited")
	ErrNoReply = errors.New("no reply")
)

// An Ending says how a subject stopped answering. Every exchange that a crash, a
// hang or a broken connection cuts short returns one.
type Ending struct {
	Cause  error
	Stderr []string // as [Process.Stderr] gives it
}

func (e *Ending) Unwrap() error { return e.Cause }

func (e *Ending) Error() string {
	if len(e.Stderr) == 0 {
		return e.Cause.Error()
	}
	return fmt.Sprintf("%v; its stderr ends %q", e.Cause, strings.Join(e.Stderr, "\n"))
}

// explain turns the error of a read or a write into what lies behind it.
func (p *Process) explain(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, ErrNoReply):
		err = cause
	case cause != nil:
		return cause
	case p.AwaitExit(ctx, exitTimeout): // its pipes close a moment before its status is known
		err = fmt.Errorf("%w (%v)", ErrExited, p.cmd.ProcessState)
	default:
		err = fmt.Errorf("the connection ended: %w", err)
	}
	return &Ending{err, p.Stderr()}
}

// Stderr returns the last lines that the subject has written to stderr. If an
// earlier line gave the reason for a crash, that comes first.
func (p *Process) Stderr() []string { return p.stderr.lines() }

// Mask hides, in what the subject has said, the secrets of its command and environment.
func (p *Process) Mask(text string) string { return mask.Text(text, p.stderr.command...) }

// An excerpt is a Writer that keeps the end of what it is given.
type excerpt struct {
	command []string // whose secrets it hides

	mu     sync.Mutex
	end    []byte
	reason string // from what has been dropped
}

const (
	keptBytes = 16 << 10
	keptLines = 8
	lineWidth = 300
)

// Python gives the reason for a crash last. Go, Node and Rust give it before a
// stack trace, which may be of any length.
var crashReason = regexp.MustCompile(`^(panic: |fatal error: |\w*Error( \[\w+\])?: |thread .* panicked)`)

func (e *excerpt) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.end = append(e.end, p...); len(e.end) > 2*keptBytes {
		e.drop(len(e.end) - keptBytes)
	}
	return len(p), nil
}

// drop forgets the first n bytes, but for the latest reason or else the very first line.
func (e *excerpt) drop(n int) {
	for line := range bytes.Lines(e.end[:n]) {
		if e.reason == "" || crashReason.Match(line) {
			e.reason = e.clip(line)
		}
	}
	e.end = e.end[n:]
}

func (e *excerpt) lines() (lines []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	start := len(bytes.TrimRight(e.end, "\r\n"))
	for range keptLines {
		start = max(0, bytes.LastIndexByte(e.end[:start], '\n'))
	}
	if e.drop(start); e.reason != "" {
		lines = []string{e.reason, "…"}
	}
	for line := range bytes.Lines(e.end) {
		if text := e.clip(line); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

func (e *excerpt) clip(line []byte) string {
	return fmt.Sprintf("%.*s", lineWidth, mask.Text(string(bytes.TrimRight(line, " \r\n")), e.command...))
}
