package codec_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/codec"
)

// A secret hides its field, but only if the encoder has its address.
type secret struct{ Word string }

func (*secret) MarshalJSON() ([]byte, error) { return []byte(`"***"`), nil }

type (
	secretPointer *secret
	secretTree    struct {
		S    secret
		Kids []secretTree
	}
	unencodedTree struct {
		_    secret
		S    secret `json:"-"`
		Kids []unencodedTree
	}
)

// holders returns v inside each kind of container.
func holders(v reflect.Value) []reflect.Value {
	t := v.Type()
	pointer := reflect.New(t)
	pointer.Elem().Set(v)
	object := reflect.MakeMap(reflect.MapOf(reflect.TypeFor[string](), t))
	object.SetMapIndex(reflect.ValueOf("k"), v)
	array := reflect.New(reflect.ArrayOf(1, t)).Elem()
	array.Index(0).Set(v)
	all := []reflect.Value{pointer, object, array, reflect.Append(reflect.Zero(reflect.SliceOf(t)), v), reflect.ValueOf(new(v.Interface())).Elem()}
	for _, fields := range [][]reflect.StructField{{{Name: "A", Type: t}}, {{Name: "A", Type: t}, {Name: "B", Type: reflect.TypeFor[int]()}}} {
		s := reflect.New(reflect.StructOf(fields)).Elem()
		s.Field(0).Set(v)
		all = append(all, s)
	}
	return all
}

func TestNoCodecShowsWhatEncodingJSONHides(t *testing.T) {
	s := secret{"hunter2"}
	values := []reflect.Value{reflect.ValueOf(s), reflect.ValueOf(secretPointer(&s)), reflect.ValueOf(secretTree{Kids: []secretTree{{S: s}}})}
	for i := 0; len(values) < 1200; i++ { // three levels of containers
		values = append(values, holders(values[i])...)
	}
	each(t, func(t *testing.T, c codec.Codec) {
		for _, v := range values {
			// sonic remembers of a struct whether it had its address the first time.
			if want, _ := json.Marshal(v.Interface()); !bytes.Contains(want, []byte(s.Word)) {
				got, _ := c.Append(nil, v.Interface())
				assert.NotContains(t, string(got), s.Word, v.Type())
			}
		}
	})
}

// A guarded value's fields are for its hook alone to read, as if it had a lock.
type guarded struct{ Inside any }

func (*guarded) MarshalJSON() ([]byte, error) { return []byte("1"), nil }

func TestNoCodecLooksBehindAHook(t *testing.T) {
	refusedByBoth := []any{map[json.Number]int{}, new(json.Marshaler)}
	each(t, func(t *testing.T, c codec.Codec) {
		got, err := c.Append(nil, []guarded{{refusedByBoth}})
		assert.NoError(t, err)
		assert.Equal(t, "[1]", string(got))
	})
}
