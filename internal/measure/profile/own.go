package profile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Placeholder stands, in a subject's command, for the file that its own profiler is to write.
const Placeholder = "{profile}"

// HasOwn reports whether a subject runs under a profiler of its own.
func HasOwn(spec driver.Spec) bool {
	return strings.Contains(strings.Join(spec.Command, " "), Placeholder)
}

// writingIn returns spec with a file in dir for its placeholder.
func writingIn(spec driver.Spec, dir string) driver.Spec {
	file, _ := filepath.Abs(filepath.Join(dir, "profile"))
	// Node puts its working directory before the name, even before an absolute one.
	if strings.Contains(strings.Join(spec.Command, " "), "-prof-name") {
		from, _ := filepath.Abs(spec.Dir)
		from, _ = filepath.EvalSymlinks(from)
		if relative, err := filepath.Rel(from, file); err == nil {
			file = relative
		}
	}
	spec.Command = slices.Clone(spec.Command)
	for i, word := range spec.Command {
		spec.Command[i] = strings.ReplaceAll(word, Placeholder, file)
	}
	return spec
}

// An Own is the file that a subject's own profiler wrote, in a format other than pprof's.
type Own struct {
	Name string `json:"name"` // as matrix.Name gives
	File string `json:"file"`
	Open string `json:"open"` // how to look at it
}

// ownExitTime is how long a profiler has to write its file, once the subject's input has ended.
const ownExitTime = time.Minute

// takeOwn keeps a subject busy under its own profiler, and returns the file that this wrote.
func takeOwn(ctx context.Context, spec driver.Spec, task *measure.Task, opts Options) ([]byte, error) {
	dir, err := os.MkdirTemp("", "acp-bench-profile-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s, err := measure.Open(ctx, writingIn(spec, dir), task)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if _, err := opts.load(ctx, s)(opts.Duration); err != nil {
		return nil, err
	}
	if s.Process.EndInput(); !s.Process.AwaitExit(ctx, ownExitTime) {
		return nil, errors.New("it did not exit when its input ended, which is when a profiler writes its file")
	}

	// A profiler may add to the name, or write an index beside the profile.
	var largest []byte
	written, _ := os.ReadDir(dir)
	for _, file := range written {
		if data, _ := os.ReadFile(filepath.Join(dir, file.Name())); len(data) > len(largest) {
			largest = data
		}
	}
	if largest == nil {
		return nil, &driver.Ending{Cause: fmt.Errorf("it wrote nothing to %s", Placeholder), Stderr: s.Process.Stderr()}
	}
	return largest, nil
}

// fromPprof returns nil unless a subject's own profile is pprof's. It covers the
// subject's start too, and so no known number of replies.
func fromPprof(data []byte) *Taken {
	p, err := pprof.ParseUncompressed(data)
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		p, err = pprof.ParseData(data)
	}
	if err != nil || p.CheckValid() != nil || len(p.Sample) == 0 {
		return nil
	}
	return &Taken{raw: map[string]*pprof.Profile{"cpu": p}}
}

// addOwn saves what a subject's own profiler wrote, under a name that suits its format.
func (f *Folder) addOwn(e measure.Entry, data []byte) (Own, error) {
	head := string(data[:min(len(data), 200)])
	suffix, open := ".profile", "Open %s with the profiler that wrote it."
	switch {
	case strings.HasPrefix(head, `{"nodes"`):
		suffix, open = ".cpuprofile", "Load %s in the Performance panel of Chrome's DevTools, or open it in VS Code."
	case strings.Contains(head, "speedscope"):
		suffix, open = ".speedscope.json", "Run: npx speedscope %s"
	case strings.HasPrefix(head, "<?xml"), strings.HasPrefix(head, "<svg"):
		suffix, open = ".svg", "Open %s in a browser."
	case data[0] == '{'|0x80, strings.HasPrefix(head, "{\xa9"), strings.HasPrefix(head, "{)"): // a dict that Python marshalled
		suffix, open = ".pstats", "Run: python3 -m pstats %s"
	}
	file := fileName(e, suffix)
	open = fmt.Sprintf(open, render.Command(filepath.Join(f.Dir, file)))
	return Own{matrix.Name(e.Task.Cell, e.Contender), file, open}, f.write(file, data)
}
