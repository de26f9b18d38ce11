package replay

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithMember(t *testing.T) {
	for object, want := range map[string]string{
		`{"cwd":"/a","n":1}`:                `{"cwd":"/b","n":1}`,
		`{"cwd":"/a","_meta":{"cwd":"/c"}}`: `{"cwd":"/b","_meta":{"cwd":"/c"}}`,
		`{"_meta":{"cwd":"/a"}}`:            `{"_meta":{"cwd":"/a"}}`,
	} {
		assert.Equal(t, want, string(withMember([]byte(object), "cwd", []byte(`"/b"`))))
	}
}
