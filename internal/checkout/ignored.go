package checkout

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// SetupWithIgnored is [Set.Setup] for copies that also get the files that git ignores, such
// as a go.work or a corpus. It names the rest in LeftOut. Programs are always left out: one
// that was built from the working tree would be the head's, whichever side ran it. So may
// be a file that is built into one, which is for [Tree.CheckGenerated] to find.
func (s *Set) SetupWithIgnored(ctx context.Context, command string) error {
	entries, err := s.ignored(ctx, "")
	if err == nil && entries != nil {
		s.changed, err = Changed(s.Trees[0], s.Trees[len(s.Trees)-1])
	}
	if err != nil {
		return err
	}
	slices.SortStableFunc(entries, func(a, b ignored) int { return cmp.Compare(a.bytes, b.bytes) })
	var size int64
	var count int
	var source []string // a generator may leave alone a file that it finds, so it must find none
	for _, entry := range entries {
		if size+entry.bytes > maxIgnoredBytes || count+len(entry.files) > maxIgnoredFiles {
			s.LeftOut = append(s.LeftOut, entry.name)
			continue
		}
		size, count = size+entry.bytes, count+len(entry.files)
		s.LeftOut = append(s.LeftOut, entry.programs...)
		isSource := slices.ContainsFunc(entry.files, func(name string) bool { return strings.HasSuffix(name, ".go") })
		for _, name := range entry.files {
			if isSource && !s.anyHas(name) {
				source = append(source, name)
			} else {
				s.share(name)
			}
		}
	}
	err = s.Setup(ctx, command)
	for _, name := range slices.DeleteFunc(source, s.anyHas) {
		s.share(name)
	}
	slices.Sort(s.LeftOut)
	return cmp.Or(err, ctx.Err())
}

func (s *Set) anyHas(name string) bool {
	return slices.ContainsFunc(s.Trees, func(t *Tree) bool { return exists(filepath.Join(t.Root, name)) })
}

func (s *Set) share(name string) {
	if slices.ContainsFunc(s.Trees, func(t *Tree) bool { return t.borrow(name) != nil }) {
		s.LeftOut = append(s.LeftOut, name)
	}
}

// ignored lists what git ignores in the folder dir, and in the submodules below it.
func (s *Set) ignored(ctx context.Context, dir string) (entries []ignored, err error) {
	from := filepath.Join(s.root, dir)
	names, err := gitList(ctx, from, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		entries = append(entries, s.survey(filepath.Join(dir, name)))
	}
	tracked, err := gitList(ctx, from, "ls-files", "-z")
	for _, name := range tracked {
		if err == nil && isRepository(from, name) {
			var below []ignored
			below, err = s.ignored(ctx, filepath.Join(dir, name))
			entries = append(entries, below...)
		}
	}
	return entries, err
}

// survey lists an ignored file or folder, and stops as soon as it is past the limits.
func (s *Set) survey(name string) ignored {
	entry := ignored{name: name}
	err := walk(filepath.Join(s.root, name), func(path string, d fs.DirEntry) error {
		info, err := d.Info()
		name, _ := filepath.Rel(s.root, path)
		switch {
		case err != nil:
			return err
		case entry.bytes > maxIgnoredBytes || len(entry.files) > maxIgnoredFiles:
			return fs.SkipAll
		case d.Type().IsRegular() && IsProgram(path):
			entry.programs = append(entry.programs, name)
		default:
			entry.files, entry.bytes = append(entry.files, name), entry.bytes+info.Size()
		}
		return nil
	})
	if err != nil {
		entry.bytes = maxIgnoredBytes + 1 // what cannot be read is left out too
	}
	return entry
}

// programMarks begin ELF, Mach-O (plain and universal, which Java's classes share), PE and
// WebAssembly files, static libraries, and scripts.
var programMarks = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00", "MZx\x00", "\x00asm", "!<arch>\n", "#!"}

// IsProgram reports whether a file is an executable, a library or a script.
func IsProgram(path string) bool {
	start := firstBytes(path)
	return slices.ContainsFunc(programMarks, func(mark string) bool { return strings.HasPrefix(start, mark) })
}

// firstBytes returns the start of a file, or nothing if it cannot be read.
func firstBytes(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 4<<10))
	return string(start)
}
