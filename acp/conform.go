package acp

import (
	"reflect"
	"slices"
	"strings"
)

// complete returns an error if v holds something that Go's types allow and the
// schema does not, such as a nil union or a value outside an enum. It makes required
// slices that are nil empty, so that they are not sent as null, and copies what it must change.
func complete[T any](v T) (T, error) {
	p := reflect.ValueOf(&v).Elem()
	changed, err := conform(p)
	if err != nil {
		return v, err
	}
	if changed.IsValid() {
		p.Set(changed)
	}
	return v, nil
}

var unchanged reflect.Value

// conform takes a value that is present or required, and returns a completed copy
// or, if none is needed, unchanged. So do the functions for each kind.
func conform(v reflect.Value) (reflect.Value, *shapeError) {
	switch v.Kind() {
	case reflect.String:
		return unchanged, checkEnum(v)
	case reflect.Pointer:
		changed, err := conform(v.Elem())
		if changed.IsValid() {
			return copyOf(changed).Addr(), nil
		}
		return unchanged, err
	case reflect.Interface:
		if v.NumMethod() == 0 {
			return unchanged, checkScalarUnion(v)
		}
		return conformUnion(v)
	case reflect.Struct:
		return conformObject(v)
	case reflect.Slice:
		return conformArray(v)
	case reflect.Map:
		if v.Type().Elem() != reflect.TypeFor[any]() {
			return conformMap(v)
		}
	}
	return unchanged, nil
}

func copyOf(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	return clone
}

func conformObject(v reflect.Value) (clone reflect.Value, _ *shapeError) {
	members := membersOf(v.Type())
	for _, m := range members {
		field := v.FieldByIndex(m.index)
		if !m.required && field.IsZero() || m.clearable && field.Elem().IsZero() {
			continue
		}
		changed, err := conform(field)
		if err != nil {
			return unchanged, err.inMember(m.name)
		}
		if changed.IsValid() {
			if !clone.IsValid() {
				clone = copyOf(v)
			}
			clone.FieldByIndex(m.index).Set(changed)
		}
	}
	return clone, checkEither(v, members)
}

func conformArray(v reflect.Value) (clone reflect.Value, _ *shapeError) {
	if v.IsNil() {
		return reflect.MakeSlice(v.Type(), 0, 0), nil
	}
	for i := range v.Len() {
		changed, err := conform(v.Index(i))
		if err != nil {
			return unchanged, err.inElement(i)
		}
		if changed.IsValid() {
			if !clone.IsValid() {
				clone = reflect.AppendSlice(reflect.Zero(v.Type()), v)
			}
			clone.Index(i).Set(changed)
		}
	}
	return clone, nil
}

func conformMap(v reflect.Value) (clone reflect.Value, _ *shapeError) {
	for key, value := range v.Seq2() {
		changed, err := conform(value)
		if err != nil {
			return unchanged, err.inMember(key.String())
		}
		if changed.IsValid() {
			if !clone.IsValid() {
				clone = reflect.MakeMap(v.Type())
				for key, value := range v.Seq2() {
					clone.SetMapIndex(key, value)
				}
			}
			clone.SetMapIndex(key, changed)
		}
	}
	return clone, nil
}

func conformUnion(v reflect.Value) (reflect.Value, *shapeError) {
	variants := unions[v.Type()].variants
	i := slices.IndexFunc(variants, func(w variant) bool { return !v.IsNil() && w.wire == v.Elem().Type() })
	if i < 0 {
		return unchanged, problem("want a variant of %s, got %T", v.Type(), v.Interface())
	}
	if err := variants[i].checkOpen(v.Elem()); err != nil {
		return unchanged, err
	}
	return conform(v.Elem())
}

// The checks that follow look at one value and not into it. Decoding shares them.

func checkEnum(v reflect.Value) *shapeError {
	if v.Type() == reflect.TypeFor[string]() { // most are, and the assertion is slow
		return nil
	}
	if e, ok := reflect.TypeAssert[closedEnum](v); ok && !slices.Contains(e.values(), v.String()) {
		return problem("want one of %s", strings.Join(e.values(), ", "))
	}
	return nil
}

func checkEither(v reflect.Value, members []member) *shapeError {
	var names []string
	for i := range members {
		if m := &members[i]; m.either {
			if !v.FieldByIndex(m.index).IsZero() {
				return nil
			}
			names = append(names, m.name)
		}
	}
	if names != nil {
		return problem("want %s", strings.Join(names, " or "))
	}
	return nil
}

// checkOpen checks the variant that stands for tags that the schema does not list.
func (w variant) checkOpen(wire reflect.Value) *shapeError {
	if wire.Kind() == reflect.Map {
		for _, name := range w.required {
			if value := wire.MapIndex(reflect.ValueOf(name)); !value.IsValid() || value.Elem().Kind() != reflect.String {
				return problem("want a string").inMember(name)
			}
		}
	}
	return nil
}

// checkScalarUnion narrows the two unions whose variants are not objects.
func checkScalarUnion(v reflect.Value) *shapeError {
	held := v.Elem()
	isID := held.Kind() == reflect.String || held.CanInt() || held.CanUint()
	switch v.Type() {
	case reflect.TypeFor[RequestID]():
		if !isID {
			return problem("want a string or an integer")
		}
	case reflect.TypeFor[ElicitationContentValue]():
		if !isID && !held.CanFloat() && held.Kind() != reflect.Bool && !isStrings(v.Interface()) {
			return problem("want a string, a number, a boolean or an array of strings")
		}
	}
	return nil
}

func isStrings(v any) bool {
	switch v := v.(type) {
	case []string:
		return v != nil
	case []any:
		return v != nil && !slices.ContainsFunc(v, func(e any) bool { _, ok := e.(string); return !ok })
	}
	return false
}
