package measure

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/acp-bench/acp-bench/internal/payloads"
)

// snapshots is a temporary folder from which Go subjects restore generated payloads. It
// only saves time, so where it cannot be written they are sent down the pipe instead.
type snapshots struct {
	dir string

	mu    sync.Mutex
	names map[*payloads.Payload]string // by the first of a set
}

// newSnapshots returns nil if there can be no such folder.
func newSnapshots() *snapshots {
	dir, err := os.MkdirTemp("", "acp-bench-payloads-")
	if err == nil {
		dir, err = filepath.Abs(dir) // a subject may run in another folder
	}
	if err != nil {
		return nil
	}
	return &snapshots{dir: dir, names: map[*payloads.Payload]string{}}
}

// name returns that of the file with a task's payloads, or "" if it could not be written.
func (s *snapshots) name(task *Task) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, tried := s.names[&task.Payloads[0]]
	if !tried {
		name = strconv.Itoa(len(s.names))
		if data, err := task.snapshot(); err != nil || os.WriteFile(filepath.Join(s.dir, name), data, 0o600) != nil {
			name = ""
		}
		s.names[&task.Payloads[0]] = name
	}
	return name
}

func (s *snapshots) remove() {
	if s != nil {
		_ = os.RemoveAll(s.dir) // it holds nothing of the user's
	}
}
