package strategies

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

func TestCount(t *testing.T) {
	lines, sites := count([]byte(`// check(1)
package p

/* check(2)
 */
func check(v any) { check(v) } // a check's own call is no site

func f() {
	check("check(3)")
	x.check(`+"`a\n\n// b`"+`)
	other()
}
`), []string{"check"})
	assert.Equal(t, 9, lines)
	assert.Equal(t, 2, sites)
}

func TestSources(t *testing.T) {
	var names []string
	by := map[string]Source{}
	for _, s := range Sources() {
		t.Logf("%+v", s)
		names, by[s.Strategy] = append(names, s.Strategy), s
		assert.Positive(t, s.Sites, s.Strategy)
	}
	assert.Equal(t, matrix.Strategies, names)
	assert.Less(t, by["gate"].Lines, 20, "it fits on a screen, and its tests are not counted")
	assert.Less(t, by["single"].Lines, 20)
	assert.Greater(t, by["persite"].Sites, 21, "at least one for each result type")
}
