package serve

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"unsafe"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/hook"
	"github.com/acp-bench/acp-bench/peer"
)

const (
	cacheLine = 64
	page      = 4096
	// longText is the length from which a string's place matters. Shorter ones are
	// many to a payload or a set, so their luck evens out.
	longText = page
)

// elsewhere copies b to new memory, at a random place in a page.
func elsewhere[T ~string | ~[]byte](b T, capacity int) []byte {
	offset := rand.N(page)
	return append(make([]byte, offset, offset+capacity)[offset:], b...)
}

// moveBuffer moves the peer's pooled frame, by encoding into it with a codec that does only that.
func moveBuffer() {
	out, _ := new(peer.Response).Encode(mover{})
	out.Discard()
}

type mover struct{ codec.Codec }

func (mover) Append(dst []byte, _ any) ([]byte, error) { return elsewhere(dst, cap(dst)), nil }

// stdWidener returns what gives encoding/json's pooled buffer room to spare, as varied
// traffic would, or nil if h needs none. On Go 1.27 an Encoder copies a value that exactly
// fills its buffer, to add the newline. With payloads of one round size, a process would
// pay that for every reply or for none, by the luck of its last collection.
func stdWidener(h *Held) func() {
	if !hook.StdIsV2() || h.codec != codec.Std() || h.Size%1024 != 0 {
		return nil
	}
	var longer any = strings.Repeat("x", h.Size)
	encoder := json.NewEncoder(io.Discard)
	return func() { _ = encoder.Encode(longer) } // a string always encodes
}

// uncached is the size as JSON from which a value's objects outgrow a core's own
// cache. Reading those beforehand was measured to change an encode by about 1%.
const uncached = 1 << 20

// renew reads h's value and moves its long strings, unless it has found both to be of no use.
func (h *Held) renew() {
	if h.inert {
		return
	}
	w := renewal{steps: 2 * h.Size}
	h.result = w.dynamic(h.result)
	w.dynamic(h.failure)
	h.inert = h.Size >= uncached && !w.long
}

// A renewal reads all of a value, and puts moved copies in the place of its long
// strings. It runs none of an encoder's code, so it teaches the processor nothing.
type renewal struct {
	steps int  // left to take, since a user's type may hide a cycle or a whole cache
	long  bool // it has met a long string
	sum   byte // keeps the reads from being optimised away
}

func touch[T ~string | ~[]byte](w *renewal, b T) {
	w.long = w.long || len(b) >= longText
	for i := 0; i < len(b); i += cacheLine {
		w.sum += b[i]
	}
}

func (w *renewal) text(s string) string {
	if len(s) < longText {
		touch(w, s)
		return s
	}
	w.long = true
	return unsafe.String(unsafe.SliceData(elsewhere(s, len(s))), len(s))
}

// dynamic returns what to hold in v's place. It spares untyped values the cost of reflection.
func (w *renewal) dynamic(v any) any {
	if w.steps--; w.steps < 0 {
		return v
	}
	switch v := v.(type) {
	case string:
		if moved := w.text(v); len(v) >= longText {
			return moved
		}
	case json.RawMessage:
		if touch(w, v); len(v) >= longText {
			return json.RawMessage(elsewhere(v, len(v)))
		}
	case float64:
		w.sum += byte(v)
	case []any:
		for i := range v {
			v[i] = w.dynamic(v[i])
		}
	case map[string]any:
		for key, member := range v {
			touch(w, key)
			if s, ok := w.dynamic(member).(string); ok && len(s) >= longText {
				v[key] = s
			}
		}
	default:
		w.value(reflect.ValueOf(v))
	}
	return v
}

func (w *renewal) value(v reflect.Value) {
	if w.steps--; w.steps < 0 {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if v.CanSet() && v.Len() >= longText {
			v.SetString(w.text(v.String()))
		} else {
			touch(w, v.String())
		}
	case reflect.Pointer, reflect.Interface:
		w.value(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			w.value(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
			touch(w, v.Bytes())
			return
		}
		for i := range v.Len() {
			w.value(v.Index(i))
		}
	case reflect.Map:
		if !v.CanInterface() { // an unexported map may be behind a lock
			return
		}
		if v.Type() == reflect.TypeFor[map[string]any]() {
			w.dynamic(v.Interface())
			return
		}
		for members := v.MapRange(); members.Next(); {
			w.value(members.Key())
			w.value(members.Value())
		}
	case reflect.Float32, reflect.Float64:
		w.sum += byte(v.Float())
	case reflect.Int, reflect.Int32, reflect.Int64:
		w.sum += byte(v.Int())
	}
}
