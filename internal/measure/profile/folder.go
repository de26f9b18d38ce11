package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Folder is where profiles are kept, with an index of their digests.
type Folder struct {
	Dir string
	// Run, if not nil, is the run that the folder belongs to, as it was when opened.
	Run *record.Run

	draw  func(record.Profile) []byte
	index index
}

type index struct {
	Profiles []record.Profile `json:"profiles"`
}

var indexName = filepath.Base(record.ProfilesFile)

// OpenFolder returns the folder out or, if that is a run's, the one inside it.
// It finds out now whether it can be written to. draw makes a flame graph's file.
func OpenFolder(out string, draw func(record.Profile) []byte) (*Folder, error) {
	f := &Folder{Dir: out, draw: draw}
	if _, err := os.Stat(filepath.Join(out, record.RunFile)); err == nil {
		if f.Run, err = record.Read(out); err != nil {
			return nil, err
		}
		f.Dir = filepath.Join(out, filepath.Dir(record.ProfilesFile))
	}
	path := filepath.Join(f.Dir, indexName)
	if data, err := os.ReadFile(path); err == nil {
		if err := json.Unmarshal(data, &f.index); err != nil {
			return nil, fmt.Errorf("%s is not an index of profiles (%w); move it, or choose another --out", path, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot keep profiles in %s: %w", f.Dir, err)
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot keep profiles in %s: %w", f.Dir, err)
	}
	return f, f.writeIndex()
}

// Add saves t's files and names them in t, in place of any earlier ones for the
// same contender and cell.
func (f *Folder) Add(t *Taken) error {
	cell, c, err := matrix.ParseName(t.Name)
	if err != nil {
		return err
	}
	stem := stem(cell, c)
	t.Files = map[string]string{"flame": stem + ".svg"}
	files := map[string][]byte{"flame": f.draw(t.Profile)}
	for _, kind := range kinds {
		if raw := t.raw[kind]; raw != nil {
			var b bytes.Buffer
			if err := raw.Write(&b); err != nil {
				return err
			}
			t.Files[kind], files[kind] = stem+"."+kind+".pprof", b.Bytes()
		}
	}
	for kind, data := range files {
		if err := os.WriteFile(filepath.Join(f.Dir, t.Files[kind]), data, 0o666); err != nil {
			return err
		}
	}
	f.index.Profiles = slices.DeleteFunc(f.index.Profiles, func(p record.Profile) bool { return p.Name == t.Name })
	f.index.Profiles = append(f.index.Profiles, t.Profile)
	return f.writeIndex()
}

// stem starts the name of each file of a contender in a cell.
func stem(cell matrix.Cell, c matrix.Contender) string {
	return strings.Join([]string{string(cell.Path), string(cell.Shape), cell.Size.String(), c.Codec, c.Strategy}, "_")
}

// Profiles returns the digests of all that the folder holds.
func (f *Folder) Profiles() []record.Profile { return f.index.Profiles }

// kinds are the only names that a subject can give to a file.
var kinds = []string{"cpu", "allocs", "mutex", "block"}

// writeIndex replaces the index whole, so that an interruption cannot spoil it.
func (f *Folder) writeIndex() error {
	data, err := json.Marshal(f.index)
	if err != nil {
		return err
	}
	path := filepath.Join(f.Dir, indexName)
	if err = os.WriteFile(path+".new", append(data, '\n'), 0o666); err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		return fmt.Errorf("cannot keep profiles in %s: %w", f.Dir, err)
	}
	return nil
}
