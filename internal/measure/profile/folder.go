package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Folder is where profiles are kept, with an index of their digests.
type Folder struct {
	Dir string
	// Run, if not nil, is the run that the folder belongs to, as it was when opened.
	Run *record.Run
	Index

	draw func(record.Profile) []byte
}

// An Index has the digests of all that a folder holds.
type Index struct {
	Profiles []record.Profile `json:"profiles"`
}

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
	index := filepath.Join(f.Dir, indexName)
	data, err := os.ReadFile(index)
	if err == nil {
		if err := f.decode(data); err != nil {
			return nil, fmt.Errorf("%s is not an index of profiles (%w); move it, or choose another --out", index, err)
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(f.Dir, 0o777)
	}
	if err == nil {
		err = f.writeIndex()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep profiles in %s: %w", f.Dir, err)
	}
	return f, nil
}

// decode takes only what [Folder.writeIndex] wrote, since the file is about to be replaced.
func (x *Index) decode(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(x)
	for _, p := range x.Profiles {
		if _, _, unparsed := matrix.ParseName(p.Name); err == nil {
			err = unparsed
		}
	}
	return err
}

// add saves an entry's profiles, in place of any earlier ones, and returns their digest.
func (f *Folder) add(e measure.Entry, t *Taken) (record.Profile, error) {
	p := digest(matrix.Name(e.Task.Cell, e.Contender), t.raw["cpu"], t.replies["cpu"])
	p.Files = map[string]string{"flame": fileName(e, ".svg")}
	err := f.write(p.Files["flame"], f.draw(p))
	for kind, raw := range t.raw {
		var b bytes.Buffer
		p.Files[kind] = fileName(e, "."+kind+".pprof")
		err = cmp.Or(err, raw.Write(&b), f.write(p.Files[kind], b.Bytes()))
	}
	if err != nil {
		return p, err
	}
	f.Profiles = append(slices.DeleteFunc(f.Profiles, func(old record.Profile) bool { return old.Name == p.Name }), p)
	return p, f.writeIndex()
}

func fileName(e measure.Entry, suffix string) string {
	cell := e.Task.Cell
	return fmt.Sprintf("%s_%s_%s_%s_%s%s", cell.Path, cell.Shape, cell.Size, e.Codec, e.Strategy, suffix)
}

var indexName = filepath.Base(record.ProfilesFile)

func (f *Folder) writeIndex() error {
	data, err := json.Marshal(f.Index)
	if err != nil {
		return err
	}
	return f.write(indexName, append(data, '\n'))
}

// write replaces a file whole, so that an interruption cannot spoil it.
func (f *Folder) write(name string, data []byte) error {
	path := filepath.Join(f.Dir, name)
	if err := os.WriteFile(path+".new", data, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
