package typed

import (
	"bytes"
	"encoding/json"
	"reflect"
	"time"

	"github.com/acp-bench/acp-bench/codec"
)

// A copier makes a deep copy of a value that has passed the check.
type copier struct{ codec codec.Codec }

// open returns a copy of v or, if its type cannot hold a faithful one, its JSON.
func (c copier) open(v any) (any, error) {
	switch v.(type) {
	case nil, string, bool, int, int64, float64:
		return v, nil
	}
	// A codec that states no rules may encode any part in a way of its own.
	if _, ok := c.codec.(codec.Predictable); ok {
		clone := reflect.New(reflect.TypeOf(v)).Elem()
		clone.Set(reflect.ValueOf(v))
		if c.detach(prove(clone.Type()).root, clone) {
			return clone.Interface(), nil
		}
	}
	data, err := c.codec.Append(nil, v)
	return json.RawMessage(data), err
}

// detach replaces all that the shallow copy v shares with its original. It
// reports false if v's JSON depends on code, whose state it cannot see.
func (c copier) detach(p *plan, v reflect.Value) bool {
	switch t := v.Type(); {
	case t == reflect.TypeFor[time.Time](), t == reflect.TypeFor[Sealed]():
		return true
	case t == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(bytes.Clone(v.Bytes()))
		return true
	case v.Kind() == reflect.Pointer && v.IsNil():
		return true
	case t == reflect.TypeFor[*time.Time](), t == reflect.TypeFor[*json.RawMessage]():
		return c.detach(p, repoint(v))
	case p.op == opHook, p.op == opAddrHook, p.op == opUnsure, p.op == opOpaque && !v.IsZero():
		return false
	}
	switch v.Kind() {
	case reflect.Interface:
		return c.detachInterface(v)
	case reflect.Pointer:
		return c.detach(p.elem, repoint(v))
	case reflect.Slice, reflect.Array:
		return c.detachList(p.elem, v)
	case reflect.Map:
		return c.detachMap(p, v)
	case reflect.Struct:
		return c.detachFields(p, v)
	}
	return true
}

// repoint points p at a shallow copy of its target, and returns that.
func repoint(p reflect.Value) reflect.Value {
	clone := reflect.New(p.Type().Elem())
	clone.Elem().Set(p.Elem())
	p.Set(clone)
	return clone.Elem()
}

func (c copier) detachInterface(v reflect.Value) bool {
	if v.IsNil() {
		return true
	}
	clone, err := c.open(v.Interface())
	if err != nil || !reflect.TypeOf(clone).AssignableTo(v.Type()) {
		return false
	}
	v.Set(reflect.ValueOf(clone))
	return true
}

func (c copier) detachList(elem *plan, v reflect.Value) bool {
	if v.Kind() == reflect.Slice && !v.IsNil() {
		clone := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(clone, v)
		v.Set(clone)
	}
	if k := v.Type().Elem().Kind(); elem.op == opClosed && (isInteger(k) || k == reflect.String) {
		return true
	}
	for i := range v.Len() {
		if !c.detach(elem, v.Index(i)) {
			return false
		}
	}
	return true
}

func (c copier) detachMap(p *plan, v reflect.Value) bool {
	if v.IsNil() {
		return true
	}
	if p.keySet != nil {
		return false
	}
	clone := reflect.MakeMapWithSize(v.Type(), v.Len())
	key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for it := v.MapRange(); it.Next(); {
		key.SetIterKey(it)
		elem.SetIterValue(it)
		if !c.detach(p.elem, elem) {
			return false
		}
		clone.SetMapIndex(key, elem)
	}
	v.Set(clone)
	return true
}

func (c copier) detachFields(p *plan, v reflect.Value) bool {
	for i := range p.fields {
		f := &p.fields[i]
		if f.asksIsZero && f.typ != reflect.TypeFor[time.Time]() {
			return false
		}
		fv := v.Field(f.index[0])
		for _, j := range f.index[1:] {
			if fv.Kind() == reflect.Pointer {
				if fv.IsNil() {
					fv = reflect.Value{}
					break
				}
				if !fv.CanSet() {
					return false // an embedded pointer to an unexported type
				}
				fv = repoint(fv)
			}
			fv = fv.Field(j)
		}
		if fv.IsValid() && !c.detach(f.plan, fv) {
			return false
		}
	}
	return true
}
