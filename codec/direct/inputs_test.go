package direct_test

import (
	"compress/gzip"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// An input is a kind of value to time. Its load returns a maker of distinct values.
type input struct {
	name string
	load func(b *testing.B) maker
}

// A maker returns a value whose JSON takes about size bytes.
type maker func(r *rand.Rand, size int) any

// inputs are the shapes, then text and numbers that we make, each followed by
// some that others wrote, from the Go distribution or a module that we require.
func inputs() (all []input) {
	for _, shape := range payloads.Names(payloads.Shapes) {
		all = append(all, input{"shape=" + string(shape), func(b *testing.B) maker {
			return func(r *rand.Rand, size int) any {
				_, v := generate(b, shape, matrix.Size(size), r.Uint64())
				return v
			}
		}})
	}
	return append(all,
		input{"text=chinese", script('一', '龥', 20, "，")},
		input{"text=cyrillic", script('а', 'я', 10, " ")},
		input{"text=emoji", script('😀', '🙏', 3, " ok ")},
		input{"text=real-source", excerpts("net/http", "*.go", `.*\n`)},
		input{"text=real-chinese", excerpts("golang.org/x/text/encoding", "testdata/sunzi-*-utf-8.txt", `.*\n`)},
		input{"text=real-french", excerpts("golang.org/x/text/encoding", "testdata/candide-utf-8.txt", `.*\n`)},
		input{"text=real-cyrillic", excerpts("golang.org/x/text/language/display", "tables.go", `\p{Cyrillic}[\p{Cyrillic} ]+`)},
		input{"text=real-emoji", excerpts("github.com/rivo/uniseg", "*.go", `.*[\x{1F300}-\x{1FAFF}].*\n`)},
		input{"numbers=float64", numbers(21, func(r *rand.Rand) float64 { return r.NormFloat64() / 20 })},
		input{"numbers=float32", numbers(12, func(r *rand.Rand) float32 { return float32(r.NormFloat64() / 20) })},
		input{"numbers=any", numbers(21, func(r *rand.Rand) any { return r.NormFloat64() / 20 })},
		input{"numbers=prices", numbers(7, func(r *rand.Rand) any { return math.Round(r.Float64()*1e5) / 100 })},
		input{"numbers=structs", numbers(50, func(r *rand.Rand) point { return point{r.NormFloat64(), r.NormFloat64()} })},
		input{"numbers=real-map", coordinates},
	)
}

type point struct{ X, Y float64 }

func numbers[T any](width int, draw func(*rand.Rand) T) func(*testing.B) maker {
	return func(*testing.B) maker {
		return func(r *rand.Rand, size int) any {
			list := make([]T, size/width)
			for i := range list {
				list[i] = draw(r)
			}
			return list
		}
	}
}

// coordinates draws on the outline of Canada, which JSON libraries are often timed on.
func coordinates(b *testing.B) maker {
	file, err := os.Open(filepath.Join(packageDir(b, "github.com/bytedance/sonic"), "testdata", "canada_geometry.json.gz"))
	require.NoError(b, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(b, err)
	var canada struct {
		Features []struct {
			Geometry struct{ Coordinates [][]any }
		}
	}
	require.NoError(b, json.NewDecoder(text).Decode(&canada))
	points := slices.Concat(canada.Features[0].Geometry.Coordinates...)
	return numbers(38, func(r *rand.Rand) any { return points[r.IntN(len(points))] })(b)
}

// file makes the result of reading a file of pieces.
func file(piece func(*rand.Rand) string) maker {
	return func(r *rand.Rand, size int) any {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(piece(r))
		}
		for size < text.Len() && !utf8.RuneStart(text.String()[size]) {
			size--
		}
		return &acp.ReadTextFileResponse{Content: text.String()[:size]}
	}
}

// script makes lines of random words, with letters from first to last.
func script(first, last rune, longestWord int, space string) func(*testing.B) maker {
	return func(*testing.B) maker {
		return file(func(r *rand.Rand) string {
			word := make([]rune, 1+r.IntN(longestWord))
			for i := range word {
				word[i] = first + r.Int32N(last-first+1)
			}
			if r.IntN(10) == 0 {
				return string(word) + "\n"
			}
			return string(word) + space
		})
	}
}

// excerpts shuffles the matches of pattern in some files of a package.
func excerpts(pkg, glob, pattern string) func(*testing.B) maker {
	return func(b *testing.B) maker {
		paths, err := filepath.Glob(filepath.Join(packageDir(b, pkg), glob))
		require.NoError(b, err)
		var pieces []string
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(b, err)
			pieces = append(pieces, regexp.MustCompile(pattern).FindAllString(string(text), -1)...)
		}
		require.NotEmpty(b, pieces, "%s in %s", glob, pkg)
		return file(func(r *rand.Rand) string { return pieces[r.IntN(len(pieces))] })
	}
}

func packageDir(b *testing.B, pkg string) string {
	dir, err := exec.Command("go", "list", "-find", "-f", "{{.Dir}}", pkg).Output()
	require.NoError(b, err, "finding %s", pkg)
	return strings.TrimSpace(string(dir))
}
