package jsondiff

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIntegersAreExactAndFractionsAreFloats(t *testing.T) {
	for _, c := range []struct {
		want, got string
		same      bool
	}{
		{"1000", "1e3", true},
		{"1000", "1000.0", true},
		{"0", "-0.0", true},
		{"0.1", "0.10000000000000001", true},
		{"1e400", "10e399", true},
		{"1e400", "2e400", false},
		{"0", "1e-400", false},
		{"0.1", "0.2", false},
		{"9007199254740993", "9007199254740992", false},
		{"9007199254740993", "9.007199254740992e15", false},
		{"1e999999999999", "2e999999999999", false},
	} {
		assert.Equal(t, c.same, Compare("", []byte(c.want), []byte(c.got)) == nil, "%s and %s", c.want, c.got)
	}
}
