package measure

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/acp-bench/acp-bench/internal/payloads"
)

// files is a temporary folder from which Go subjects read generated payloads. It only
// saves time, so where it cannot be written they are sent down the pipe instead.
type files struct {
	dir string

	mu    sync.Mutex
	names map[*payloads.Payload]string // by the first of a set
}

// newFiles returns nil if there can be no such folder.
func newFiles() *files {
	dir, err := os.MkdirTemp("", "acp-bench-payloads-")
	if err == nil {
		dir, err = filepath.Abs(dir) // a subject may run in another folder
	}
	if err != nil {
		return nil
	}
	return &files{dir: dir, names: map[*payloads.Payload]string{}}
}

// name returns that of the file with a task's payloads, or "" if it could not be written.
func (f *files) name(task *Task) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	name, tried := f.names[&task.Payloads[0]]
	if !tried {
		var lines [][]byte
		for _, p := range task.Payloads {
			lines = append(lines, p.JSON)
		}
		name = strconv.Itoa(len(f.names))
		if os.WriteFile(filepath.Join(f.dir, name), bytes.Join(lines, []byte("\n")), 0o600) != nil {
			name = ""
		}
		f.names[&task.Payloads[0]] = name
	}
	return name
}

func (f *files) remove() {
	if f != nil {
		_ = os.RemoveAll(f.dir) // it holds nothing of the user's
	}
}
