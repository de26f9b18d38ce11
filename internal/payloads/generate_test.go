package payloads

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

func generate(t testing.TB, shape matrix.Shape, size matrix.Size, seed uint64) Payload {
	t.Helper()
	p, err := Generate(shape, size, seed)
	require.NoError(t, err)
	return p
}

func value(t testing.TB, p Payload) any {
	t.Helper()
	v, err := p.Value()
	require.NoError(t, err)
	return v
}

func TestSizesAreExact(t *testing.T) {
	check := func(shape matrix.Shape, size matrix.Size, seed uint64) {
		data := generate(t, shape, size, seed).JSON
		require.Equal(t, int(size), len(data), "%s at %s, seed %d", shape, size, seed)
		require.True(t, json.Valid(data) && utf8.Valid(data), "%s at %s, seed %d", shape, size, seed)
	}
	for _, shape := range Names(Shapes) {
		for seed := range uint64(300) {
			check(shape, matrix.MinSize, seed)
			check(shape, matrix.MinSize+matrix.Size(seed*7), seed)
		}
		check(shape, 100*matrix.KB, 1)
	}
	check(matrix.Blob, matrix.MaxSize, 1)
}

func TestSeedDecidesContent(t *testing.T) {
	for _, shape := range Names(Shapes) {
		assert.Equal(t, generate(t, shape, matrix.KB, 1), generate(t, shape, matrix.KB, 1), shape)
		assert.NotEqual(t, generate(t, shape, matrix.KB, 1), generate(t, shape, matrix.KB, 2), shape)
	}
}

func TestResultsFollowTheSchema(t *testing.T) {
	acpschema.Need(t)
	assert.NoError(t, acpschema.Validate("BlobResourceContents", generate(t, matrix.Blob, matrix.KB, 1).JSON))
	for _, shape := range Names(Shapes) {
		for _, size := range []matrix.Size{matrix.MinSize, matrix.KB, 100 * matrix.KB} {
			if p := generate(t, shape, size, 1); p.Method != "" {
				name := reflect.TypeOf(acp.NewResult(p.Method)).Elem().Name()
				assert.NoError(t, acpschema.Validate(name, p.JSON), "%s at %s", shape, size)
			}
		}
	}
}

func TestContentIsVaried(t *testing.T) {
	for _, shape := range Names(Shapes) {
		data := generate(t, shape, 100*matrix.KB, 1).JSON
		var packed bytes.Buffer
		w, _ := flate.NewWriter(&packed, flate.DefaultCompression)
		_, _ = w.Write(data)
		require.NoError(t, w.Close())
		assert.Less(t, len(data)/packed.Len(), 8, "%s compresses too well to be realistic", shape)
	}
}

func TestFileHasNinePercentEscapes(t *testing.T) {
	for size, tolerance := range map[matrix.Size]float64{matrix.KB: 0.015, 10 * matrix.KB: 0.003, 100 * matrix.KB: 0.001} {
		for seed := range uint64(20) {
			p := generate(t, matrix.File, size, seed)
			text := value(t, p).(*acp.ReadTextFileResponse).Content
			escapes := len(p.JSON) - len(`{"content":""}`) - len(text)
			assert.InDelta(t, 0.09, float64(escapes)/float64(len(text)), tolerance, "%s, seed %d", size, seed)
		}
	}
}

func TestShapesHaveTheirTraits(t *testing.T) {
	output := value(t, generate(t, matrix.Terminal, matrix.MinSize, 1)).(*acp.TerminalOutputResponse).Output
	assert.True(t, strings.HasPrefix(output, "\x1b[32m✓"))

	withMeta := 0
	sessions := value(t, generate(t, matrix.List, 100*matrix.KB, 1)).(*acp.ListSessionsResponse).Sessions
	for _, s := range sessions {
		withMeta += min(len(s.Meta), 1)
	}
	assert.Greater(t, len(sessions), 500)
	assert.InDelta(t, len(sessions)/4, withMeta, 1)

	blob := generate(t, matrix.Blob, matrix.KB, 1)
	data, err := base64.StdEncoding.DecodeString(value(t, blob).(map[string]any)["blob"].(string))
	require.NoError(t, err)
	assert.Greater(t, len(data), 700)
}

func TestGenerateRefuses(t *testing.T) {
	_, err := Generate("fiel", matrix.KB, 1)
	assert.ErrorContains(t, err, `unknown shape "fiel"`)
	for _, size := range []matrix.Size{-1, 99, matrix.MaxSize + 1} {
		_, err = Generate(matrix.File, size, 1)
		assert.ErrorContains(t, err, "out of range")
	}
}

func BenchmarkPayload(b *testing.B) {
	for _, shape := range []matrix.Shape{matrix.File, matrix.Terminal, matrix.List, matrix.Raw, matrix.Blob, matrix.Error} {
		p := generate(b, shape, matrix.MB, 1)
		b.Run("generate/"+string(shape), func(b *testing.B) {
			for b.Loop() {
				generate(b, shape, matrix.MB, 1)
			}
		})
		b.Run("value/"+string(shape), func(b *testing.B) {
			for b.Loop() {
				value(b, p)
			}
		})
	}
}
