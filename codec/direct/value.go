package direct

import (
	"encoding/json"
	"strconv"

	"github.com/acp-bench/acp-bench/codec/internal/escape"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// Each encoder appends to b and returns it, even with an error. The depth is
// the number of interfaces on the way to the value. Every cycle passes through
// one, so past ownDepth the library takes over and finds it.
const ownDepth = 64

func appendValue(b []byte, v any, depth int) ([]byte, error) {
	switch t := v.(type) {
	case nil:
		return append(b, `null`...), nil
	case string:
		return escape.AppendQuoted(b, t), nil
	case bool:
		return strconv.AppendBool(b, t), nil
	case int:
		return strconv.AppendInt(b, int64(t), 10), nil
	case int64:
		return strconv.AppendInt(b, t, 10), nil
	case uint64:
		return strconv.AppendUint(b, t, 10), nil
	case float64:
		return appendFloat(b, t)
	case float32:
		return appendFloat(b, t)
	case []float64:
		return appendFloats(b, t)
	case []float32:
		return appendFloats(b, t)
	case []string:
		return appendStrings(b, t), nil
	case map[string]string:
		return appendStringMap(b, t), nil
	case json.RawMessage:
		return appendRaw(b, t)
	case map[string]any:
		if depth <= ownDepth {
			return appendMap(b, t, depth+1)
		}
	case []any:
		if depth <= ownDepth {
			return appendSlice(b, t, depth+1)
		}
	default:
		if depth <= ownDepth {
			return appendTyped(b, v, depth+1)
		}
	}
	return library.Append(b, v)
}

func appendMap(b []byte, m map[string]any, depth int) (_ []byte, err error) {
	if m == nil {
		return append(b, `null`...), nil
	}
	start := len(b)
	for key, v := range m {
		b = appendKey(b, key)
		if s, ok := v.(string); ok {
			b = escape.AppendQuoted(b, s)
		} else if b, err = appendValue(b, v, depth); err != nil {
			return b, err
		}
	}
	return closeObject(b, start), nil
}

func appendSlice(b []byte, s []any, depth int) (_ []byte, err error) {
	if s == nil {
		return append(b, `null`...), nil
	}
	b = append(b, '[')
	for i, v := range s {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = appendValue(b, v, depth); err != nil {
			return b, err
		}
	}
	return append(b, ']'), nil
}

func appendStringMap(b []byte, m map[string]string) []byte {
	if m == nil {
		return append(b, `null`...)
	}
	start := len(b)
	for key, s := range m {
		b = escape.AppendQuoted(appendKey(b, key), s)
	}
	return closeObject(b, start)
}

func appendStrings(b []byte, list []string) []byte {
	if list == nil {
		return append(b, `null`...)
	}
	b = append(b, '[')
	for i, s := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = escape.AppendQuoted(b, s)
	}
	return append(b, ']')
}

// appendRaw leaves anything amiss to the library, to repair or to refuse.
func appendRaw(b []byte, raw json.RawMessage) ([]byte, error) {
	if out, ok := jsonscan.AppendCompact(b, raw); ok && escape.ValidUTF8(raw) {
		return out, nil
	}
	return library.Append(b, raw)
}
