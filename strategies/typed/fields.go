package typed

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/acp-bench/acp-bench/internal/hook"
)

// A field is a member of the object that a struct is encoded as.
type field struct {
	name  string
	index []int // longer than one if it is promoted from an embedded struct
	typ   reflect.Type
	plan  *plan

	tagged     bool // the tag gives the name
	omitEmpty  bool
	omitZero   bool
	asksIsZero bool // omitZero, and by the type's own method
}

type zeroer interface{ IsZero() bool }

// dominant drops the fields that others hide. Of those with one name the
// shallowest wins, then the tagged one, and a tie hides them all.
func dominant(all []field) []field {
	byName := map[string][]field{}
	for _, f := range all {
		byName[f.name] = append(byName[f.name], f)
	}
	rank := func(a, b field) int {
		return cmp.Or(cmp.Compare(len(a.index), len(b.index)), cmp.Compare(untagged(a), untagged(b)))
	}
	return slices.DeleteFunc(all, func(f field) bool {
		return slices.ContainsFunc(byName[f.name], func(rival field) bool {
			return rank(rival, f) <= 0 && !slices.Equal(rival.index, f.index)
		})
	})
}

func untagged(f field) int {
	if f.tagged {
		return 0
	}
	return 1
}

// candidates lists the fields of t and of the structs embedded in it, before
// any is hidden. It reports false for anything on which libraries or Go releases
// may disagree, such as a struct that is embedded twice or an unknown option.
func candidates(t reflect.Type, at []int, seen map[reflect.Type]bool) (all []field, ok bool) {
	if seen[t] {
		return nil, false
	}
	seen[t] = true

	for sf := range t.Fields() {
		target := sf.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		embeds := sf.Anonymous && target.Kind() == reflect.Struct
		if sf.Tag.Get("json") == "-" || !sf.IsExported() && !embeds {
			continue
		}
		f, ok := parseField(sf, at)
		switch {
		case !ok:
			return nil, false
		case embeds && sf.Tag.Get("json") == "" && hook.Of(reflect.PointerTo(target)) == 0:
			promoted, ok := candidates(target, f.index, seen)
			if !ok {
				return nil, false
			}
			all = append(all, promoted...)
		case sf.IsExported() && (f.tagged || !embeds):
			all = append(all, f)
		default:
			return nil, false
		}
	}
	return all, true
}

func parseField(sf reflect.StructField, at []int) (f field, ok bool) {
	name, options, _ := strings.Cut(sf.Tag.Get("json"), ",")
	f = field{name: cmp.Or(name, sf.Name), tagged: name != "", index: slices.Concat(at, sf.Index), typ: sf.Type}
	for option := range strings.SplitSeq(options, ",") {
		switch option {
		case "omitempty":
			f.omitEmpty = true
		case "omitzero":
			z := reflect.TypeFor[zeroer]()
			f.omitZero, f.asksIsZero = true, f.typ.Implements(z) || reflect.PointerTo(f.typ).Implements(z)
		case "string", "": // quoting a scalar makes it no more or less safe
		default:
			return f, false
		}
	}
	return f, !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$@./:", r)
	})
}

// in returns the field's value in the struct v, or the zero Value if it lies
// behind a nil embedded pointer.
func (f *field) in(v reflect.Value) reflect.Value {
	v = v.Field(f.index[0])
	for _, i := range f.index[1:] {
		if v = reflect.Indirect(v); !v.IsValid() {
			break
		}
		v = v.Field(i)
	}
	return v
}

// omits reports whether the field is left out when it holds v. It is not sure
// if the type's IsZero method panics.
func (f *field) omits(v reflect.Value) (omitted, sure bool) {
	switch {
	case f.omitEmpty && isEmpty(v):
		return true, true
	case f.asksIsZero:
		return askIsZero(v)
	}
	return f.omitZero && v.IsZero(), true
}

func askIsZero(v reflect.Value) (zero, sure bool) {
	defer func() { _ = recover() }()
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return true, true
	}
	if v.Kind() != reflect.Pointer {
		v = addressOf(v)
	}
	return v.Interface().(zeroer).IsZero(), true
}

// addressOf returns a pointer to v or, if v has no address, to a copy.
func addressOf(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v.Addr()
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

// hasEmpty reports whether every codec allows omitempty on a kind.
func hasEmpty(k reflect.Kind) bool {
	switch k {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return false
	}
	return true
}

func isEmpty(v reflect.Value) bool {
	switch k := v.Kind(); k {
	case reflect.Array, reflect.Map, reflect.Slice, reflect.String:
		return v.Len() == 0
	default:
		return k != reflect.Struct && hasEmpty(k) && v.IsZero()
	}
}
