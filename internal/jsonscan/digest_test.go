package jsonscan

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

const digested = `{"a":[1,2,{"x":"},\"{","y":[]}],"b":{"x":1,"y":2},"c":{"x":2,"y":1},"d":{}}`

func TestADigestIsBlindOnlyToTheOrderOfMembers(t *testing.T) {
	d := DigestOf([]byte(digested))
	for text, want := range map[string]bool{
		digested: true,
		`{"d":{},"c":{"y":1,"x":2},"b":{"x":1,"y":2},"a":[1,2,{"y":[],"x":"},\"{"}]}`: true,
		`{"a":[2,1,{"x":"},\"{","y":[]}],"b":{"x":1,"y":2},"c":{"x":2,"y":1},"d":{}}`: false,
		`{"a":[1,2,{"x":"},\"{","y":[]}],"c":{"x":1,"y":2},"b":{"x":2,"y":1},"d":{}}`: false,
		`{"a":[1,2,{"x":"},\"{","y":[]}],"b":{"x":1,"y":1},"c":{"x":2,"y":2},"d":{}}`: false,
		`{"a":[1,2,{"x":"},\"{","y":[]}],"b":{"x":1},"c":{"x":2,"y":1},"d":{"y":2}}`:  false,
		"{" + digested: false,
		"":             false,
	} {
		assert.Equal(t, want, d.Matches([]byte(text)), text)
	}
	assert.False(t, Digest{}.Matches(nil))
}

func TestADigestNoticesAnyChangeOfOneByte(t *testing.T) {
	data := []byte(digested)
	d := DigestOf(data)
	for i := range data {
		assert.False(t, d.Matches(slices.Delete(bytes.Clone(data), i, i+1)), "without byte %d", i)
		for _, c := range []byte(`{}[],:" x1\`) {
			assert.False(t, d.Matches(slices.Insert(bytes.Clone(data), i, c)), "%c before byte %d", c, i)
			changed := bytes.Clone(data)
			changed[i] = c
			assert.Equal(t, c == data[i], d.Matches(changed), "%c at byte %d", c, i)
		}
	}
}
