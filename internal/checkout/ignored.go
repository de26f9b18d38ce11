package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// The most that is copied of what git ignores. The smallest files and folders go first.
const (
	maxIgnoredBytes = 256 << 20
	maxIgnoredFiles = 20_000
)

// An ignored is a file or a whole folder that git ignores. All names are from the root.
type ignored struct {
	name     string
	files    []string
	programs []string // which are not among the files
	bytes    int64
}

var errTooLarge = errors.New("too large to copy")

// CopyIgnored gives every copy the same files that git ignores, such as a go.work or a
// corpus, and names the rest in each one's LeftOut. Programs are always left out: one
// that was built from the working tree would be the head's, whichever side ran it.
func (s *Set) CopyIgnored(ctx context.Context) error {
	names, err := s.repo.ignored(ctx, "")
	if err != nil {
		return err
	}
	var entries []ignored
	var leftOut []string
	for _, name := range names {
		if entry, err := s.repo.survey(name); err == nil {
			entries = append(entries, entry)
		} else {
			leftOut = append(leftOut, name)
		}
	}
	slices.SortStableFunc(entries, func(a, b ignored) int { return cmp.Compare(a.bytes, b.bytes) })

	var files []string
	var size int64
	for _, entry := range entries {
		if size+entry.bytes > maxIgnoredBytes || len(files)+len(entry.files) > maxIgnoredFiles {
			leftOut = append(leftOut, entry.name)
			continue
		}
		size += entry.bytes
		files = append(files, entry.files...)
		leftOut = append(leftOut, entry.programs...)
	}
	for _, t := range s.Trees {
		t.LeftOut = slices.Clone(leftOut)
		for _, name := range files {
			if t.copyFile(name) != nil {
				t.LeftOut = append(t.LeftOut, name)
			}
		}
		slices.Sort(t.LeftOut)
		t.LeftOut = slices.Compact(t.LeftOut)
	}
	return ctx.Err()
}

// ignored lists what git ignores in the folder dir, and in the submodules below it.
func (r repository) ignored(ctx context.Context, dir string) (names []string, err error) {
	from := filepath.Join(r.root, dir)
	own, err := gitList(ctx, from, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	for _, name := range own {
		names = append(names, filepath.Join(dir, name))
	}
	tracked, err := gitList(ctx, from, "ls-files", "-z")
	for _, name := range tracked {
		if err == nil && exists(filepath.Join(from, name, ".git")) {
			own, err = r.ignored(ctx, filepath.Join(dir, name))
			names = append(names, own...)
		}
	}
	return names, err
}

// survey lists an ignored file or folder, and gives up as soon as it is past the limits.
func (r repository) survey(name string) (ignored, error) {
	entry := ignored{name: name}
	err := walk(filepath.Join(r.root, name), func(path string, d fs.DirEntry) error {
		info, err := d.Info()
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(r.root, path)
		if d.Type().IsRegular() && IsProgram(path) {
			entry.programs = append(entry.programs, name)
			return nil
		}
		entry.files = append(entry.files, name)
		if entry.bytes += info.Size(); entry.bytes > maxIgnoredBytes || len(entry.files) > maxIgnoredFiles {
			return errTooLarge
		}
		return nil
	})
	return entry, err
}

// programMarks begin ELF, Mach-O (plain and universal, which Java's classes share), PE and
// WebAssembly files, static libraries, and scripts.
var programMarks = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00", "MZx\x00", "\x00asm", "!<arch>\n", "#!"}

// IsProgram reports whether a file is an executable, a library or a script.
func IsProgram(path string) bool {
	start := firstBytes(path)
	return slices.ContainsFunc(programMarks, func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) })
}

// firstBytes returns the start of a file, or nothing if it cannot be read.
func firstBytes(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 4<<10))
	return start
}
