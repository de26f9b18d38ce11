package payloads

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/acp-bench/acp-bench/acp"
)

// SnapshotFormat stands for the layout of a snapshot, which follows that of the Go
// types in it. A test says when it must change, and to what.
const SnapshotFormat = "d83e9cce"

// Snapshot returns the values of a generated set, in a form that [Restore] reads
// at least twice as fast as JSON is decoded. That counts, since every fresh process
// needs them.
func Snapshot(set []Payload) (b []byte, err error) {
	for _, p := range set {
		value, err := p.Value()
		if err != nil {
			return nil, err
		}
		b = appendValue(appendNumber(b, len(p.JSON)), reflect.ValueOf(&value).Elem())
	}
	return appendNumber(b, 0), nil
}

// Restore calls each with every value in a snapshot, and the length of its JSON.
// A value is made of the same objects as [Payload.Value] would make.
func Restore(snapshot io.Reader, each func(value any, size int) error) error {
	r := restorer{in: bufio.NewReaderSize(snapshot, 16<<10)}
	for size := r.number(); size > 0; size = r.number() {
		if value := r.dynamic(); r.err == nil {
			r.err = each(value, int(size))
		}
	}
	return r.err
}

// What an interface holds is written after its type's index in dynamicTypes.
const (
	aString = 1 + iota
	aList
	anObject
	anInteger
)

var dynamicTypes = append([]reflect.Type{
	aString:   reflect.TypeFor[string](),
	aList:     reflect.TypeFor[[]any](),
	anObject:  reflect.TypeFor[map[string]any](),
	anInteger: reflect.TypeFor[int64](),

	reflect.TypeFor[float64](),
	reflect.TypeFor[bool](),
	reflect.TypeFor[chan int](),
	reflect.TypeFor[json.RawMessage](),
	reflect.TypeFor[*hookedList](),
}, resultTypes()...)

func resultTypes() (types []reflect.Type) {
	for _, s := range Shapes {
		types = append(types, reflect.TypeOf(acp.NewResult(s.Method)))
	}
	return types
}

func appendNumber[N int | int64 | uint64](b []byte, n N) []byte {
	return binary.AppendUvarint(b, uint64(n))
}

// appendValue writes nil and every other zero value as one 0. Anything else starts
// with a positive number: itself, its length plus one, or its type.
func appendValue(b []byte, v reflect.Value) []byte {
	if v.IsZero() {
		return appendNumber(b, 0)
	}
	switch v.Kind() {
	case reflect.Int64:
		return appendNumber(b, v.Int())
	case reflect.Uint32:
		return appendNumber(b, v.Uint())
	case reflect.Float64:
		return appendNumber(b, math.Float64bits(v.Float()))
	case reflect.String:
		return append(appendNumber(b, v.Len()+1), v.String()...)
	case reflect.Interface:
		return appendValue(appendNumber(b, slices.Index(dynamicTypes, v.Elem().Type())), v.Elem())
	case reflect.Pointer:
		return appendValue(appendNumber(b, 1), v.Elem())
	case reflect.Struct:
		b = appendNumber(b, 1)
		for _, field := range v.Fields() {
			b = appendValue(b, field)
		}
		return b
	case reflect.Map:
		b = appendNumber(b, v.Len()+1)
		byName := func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }
		for _, key := range slices.SortedFunc(v.Seq(), byName) { // as they are in the JSON
			b = appendValue(appendValue(b, key), v.MapIndex(key))
		}
		return b
	case reflect.Slice:
		b = appendNumber(b, v.Len()+1)
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return append(b, v.Bytes()...)
		}
		for _, element := range v.Seq2() {
			b = appendValue(b, element)
		}
		return b
	}
	return appendNumber(b, 1) // true, or a channel
}

// A restorer reads what appendValue wrote. After an error it reads only zeros.
type restorer struct {
	in  *bufio.Reader
	err error
}

func (r *restorer) number() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r.in)
	}
	return n
}

func (r *restorer) length() int { return int(max(r.number(), 1) - 1) }

func (r *restorer) bytes(n int) []byte {
	b := make([]byte, n)
	_, err := io.ReadFull(r.in, b)
	r.err = cmp.Or(r.err, err)
	return b
}

func (r *restorer) text(n int) string { return unsafe.String(unsafe.SliceData(r.bytes(n)), n) }

func (r *restorer) value(v reflect.Value) {
	n := r.number()
	if n == 0 {
		return
	}
	switch t, length := v.Type(), int(n-1); v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Uint32:
		v.SetUint(n)
	case reflect.Float64:
		v.SetFloat(math.Float64frombits(n))
	case reflect.String:
		v.SetString(r.text(length))
	case reflect.Chan:
		v.Set(reflect.MakeChan(t, 0))
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		r.value(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			r.value(v.Field(i))
		}
	case reflect.Map:
		if t == dynamicTypes[anObject] {
			v.Set(reflect.ValueOf(r.object(length)))
			return
		}
		v.Set(reflect.MakeMap(t))
		for range length {
			v.SetMapIndex(reflect.ValueOf(r.text(r.length())), r.new(t.Elem()))
		}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			v.SetBytes(r.bytes(length))
			return
		}
		v.Set(reflect.MakeSlice(t, length, length))
		for i := range length {
			r.value(v.Index(i))
		}
	}
}

func (r *restorer) new(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	r.value(v)
	return v
}

// dynamic reads what an interface holds. It spares the common types the cost of reflection.
func (r *restorer) dynamic() any {
	switch index := r.number(); index {
	case 0:
		return nil
	case aString:
		return r.text(r.length())
	case anInteger:
		return int64(r.number())
	case anObject:
		return r.object(r.length())
	case aList:
		list := make([]any, r.length())
		for i := range list {
			list[i] = r.dynamic()
		}
		return list
	default:
		return r.new(dynamicTypes[index]).Interface()
	}
}

func (r *restorer) object(members int) map[string]any {
	object := make(map[string]any, members)
	for range members {
		name := r.text(r.length())
		object[name] = r.dynamic()
	}
	return object
}
