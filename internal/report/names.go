package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
)

// sizeName is a size's own name if that is short, and otherwise close to it.
func sizeName(s matrix.Size) string {
	if name := s.String(); len(name) <= len("100KB") {
		return name
	}
	return render.Terse(render.Bytes(float64(s)))
}

// sizeRange names the least and the greatest size of some cells.
func sizeRange(cells []matrix.Cell) string {
	bySize := func(a, b matrix.Cell) int { return int(a.Size - b.Size) }
	ends := []string{sizeName(slices.MinFunc(cells, bySize).Size), sizeName(slices.MaxFunc(cells, bySize).Size)}
	return strings.Join(slices.Compact(ends), "-")
}

func payloadName(c matrix.Cell) string { return fmt.Sprintf("%s at %s", c.Shape, sizeName(c.Size)) }
func sweepName(c matrix.Cell) string   { return fmt.Sprintf("%s on %s", c.Shape, c.Path) }
func cellName(c matrix.Cell) string    { return fmt.Sprintf("%s on %s", payloadName(c), c.Path) }

// payloadNames names cells as in "file and list at 1KB and 1MB; raw at 1KB".
func payloadNames(cells []matrix.Cell) string {
	sizes := func(sweep []matrix.Cell) string {
		return " at " + join(sweep, func(c matrix.Cell) string { return sizeName(c.Size) })
	}
	var parts []string
	for _, alike := range groupBy(groupBy(cells, func(c matrix.Cell) matrix.Shape { return c.Shape }), sizes) {
		parts = append(parts, join(alike, func(sweep []matrix.Cell) string { return string(sweep[0].Shape) })+sizes(alike[0]))
	}
	if len(parts) > 3 {
		parts = append(parts[:3], "and more")
	}
	return strings.Join(parts, "; ")
}

// names returns those of the items, each once.
func names[T any](items []T, name func(T) string) (all []string) {
	for _, same := range groupBy(items, name) {
		all = append(all, name(same[0]))
	}
	return all
}

// join names the items in prose, and counts those past the sixth.
func join[T any](items []T, name func(T) string) string { return render.Join(names(items, name), 6) }

// strategies names contenders whose codec goes without saying.
func strategies(all []matrix.Contender) string {
	return join(all, func(c matrix.Contender) string { return c.Strategy })
}

// beside names c, without its codec if that is the other's.
func beside(other, c matrix.Contender) string {
	if c.Codec == other.Codec {
		return c.Strategy
	}
	return c.String()
}

func faint(texts ...string) render.Paragraph {
	return render.Paragraph{Text: strings.TrimSpace(strings.Join(texts, " ")), Tone: render.Faint}
}

// prose is sentences in the order of reading.
type prose []string

func (p *prose) say(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p prose) String() string { return strings.Join(p, " ") }

// groupBy divides items by key, in the order that the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		i, ok := index[key(item)]
		if !ok {
			i, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// filter returns the items to keep, or nil if there are none.
func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
