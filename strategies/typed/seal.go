package typed

import (
	"reflect"

	"github.com/acp-bench/acp-bench/codec"
)

// A Sealed is a private copy of a result that a codec is known to write. A
// handler may return it any number of times, from any goroutine. The zero
// Sealed is null.
//
// [Strategy] sends the copy with no check if the connection has the codec that
// sealed it. Anywhere else (another codec, another strategy, inside another
// value) a Sealed is an ordinary hook, and gives the same JSON.
//
// A transport of values hands the copy itself to each caller, who must not
// write to it.
type Sealed struct {
	value      any
	codec      codec.Codec
	comparable bool // codec can be compared with ==
}

// Seal checks that c can write result, and copies it. Later changes to result
// do not change the JSON of the copy.
//
// The copy has the type of result, unless that holds a hook other than
// [time.Time] or raw JSON. What a hook will write next time cannot be known, so
// it is run now, and the innermost interface value around it (at worst the whole
// result) is kept as raw JSON. Fields that are never encoded are copied as by
// assignment.
func Seal(c codec.Codec, result any) (Sealed, error) {
	// This comes first because a cycle must not be copied.
	if err := check(c, result); err != nil {
		return Sealed{}, err
	}
	value, err := copier{c}.open(result)
	if err == nil {
		err = check(c, value) // raw JSON has its own limit on depth
	}
	if err != nil {
		return Sealed{}, err
	}
	return Sealed{value: value, codec: c, comparable: reflect.ValueOf(c).Comparable()}, nil
}

// MarshalJSON encodes the copy with the codec that sealed it.
func (s Sealed) MarshalJSON() ([]byte, error) {
	if s.codec == nil {
		return []byte("null"), nil
	}
	return s.codec.Append(nil, s.value)
}

// unseal returns the copy in v, if c sealed it. The match is exact: a struct
// that embeds a Sealed may encode more.
func unseal(c codec.Codec, v any) (any, bool) {
	s, _ := v.(Sealed)
	if p, _ := v.(*Sealed); p != nil {
		s = *p
	}
	return s.value, s.comparable && s.codec == c
}
