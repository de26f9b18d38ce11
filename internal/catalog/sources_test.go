package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryStrategyIsCounted(t *testing.T) {
	for _, s := range Sources() {
		assert.Positive(t, s.Sites, s.Strategy)
		assert.Greater(t, s.Lines, s.Sites, s.Strategy)
	}
}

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
