package acp

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/jsonscan/jsonread"
)

// Unmarshal decodes data into the value that v points to, which must be of one
// of this package's types, a union included, or a slice of them.
//
// It ignores unknown members, and does not mind missing ones. But where the
// schema tells a reader to drop a member or an item that is not valid, it does
// so, and there a missing member that is required counts.
//
// In _meta and other open values, integers become int64 and other numbers
// float64, or json.Number if they are out of range. Errors give the path at fault.
func Unmarshal(data []byte, v any) error { return decoder{}.decode(data, v) }

// UnmarshalIntact is like [Unmarshal], but returns an error where that would drop
// a value, and minds no missing member. It is for values that must be kept whole.
func UnmarshalIntact(data []byte, v any) error { return decoder{intact: true}.decode(data, v) }

type decoder struct {
	*jsonread.Reader
	strict      bool // refuses what complete would, and a required member that is missing or null
	intact      bool // ignores what the schema tolerates
	floats      bool // makes every number in an open value a float64, as a codec does
	skipInvalid bool // of the items of the array that comes next
}

func (d decoder) decode(data []byte, v any) (err error) {
	p := reflect.ValueOf(v)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return fmt.Errorf("cannot decode into %T: need a non-nil pointer", v)
	}
	if d.Reader, err = jsonread.New(data); err != nil {
		return err
	}
	if err := d.value(p.Elem()); err != nil {
		return err
	}
	return nil
}

func (d decoder) value(v reflect.Value) *shapeError {
	switch kind, got := v.Kind(), d.Kind(); {
	case kind == reflect.Interface && v.NumMethod() == 0:
		v.SetZero()
		if open := d.open(); open != nil {
			v.Set(reflect.ValueOf(open))
		}
		if d.strict {
			return checkScalarUnion(v)
		}
	case got == jsonread.Null && !d.strict:
		d.Skip()
		v.SetZero()
	case kind == reflect.Interface:
		return d.union(v)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(v.Elem())
	case got != jsonKind(kind):
		return problem("want %s, got %s", jsonKind(kind), got)
	case kind == reflect.String:
		if v.SetString(d.Text()); d.strict {
			return checkEnum(v)
		}
	case kind == reflect.Bool:
		v.SetBool(d.Raw()[0] == 't')
	case kind == reflect.Struct:
		return d.object(v)
	case kind == reflect.Slice:
		return d.array(v)
	case kind == reflect.Map:
		return d.entries(v)
	default:
		return d.number(v)
	}
	return nil
}

func (d decoder) open() any {
	if d.floats {
		return d.Floats()
	}
	return d.Any()
}

// attempt reports whether the next value is valid in every part, apart from what
// the schema lets a reader drop within it. Either way the value is consumed.
func (d decoder) attempt(v reflect.Value) bool {
	start := *d.Reader
	if d.strict = true; d.value(v) == nil {
		return true
	}
	*d.Reader = start
	d.Skip()
	v.SetZero()
	return false
}

func jsonKind(kind reflect.Kind) jsonread.Kind {
	switch kind {
	case reflect.String:
		return jsonread.String
	case reflect.Bool:
		return jsonread.Bool
	case reflect.Slice:
		return jsonread.Array
	case reflect.Struct, reflect.Map:
		return jsonread.Object
	}
	return jsonread.Number
}

// number takes 1.0 and 1e3 for integers, as JSON Schema does.
func (d decoder) number(v reflect.Value) *shapeError {
	literal := string(d.Raw())
	f, err := strconv.ParseFloat(literal, 64)
	if err == nil && v.CanFloat() {
		v.SetFloat(f)
		return nil
	}
	// The bounds keep a huge exponent or a long fraction from costing time.
	if n := new(big.Rat); err == nil && len(literal) < 64 && (f != 0 || !strings.ContainsAny(literal, "123456789")) {
		_, ok := n.SetString(literal)
		switch i := n.Num(); {
		case !ok || !n.IsInt():
		case v.CanInt() && i.IsInt64() && !v.OverflowInt(i.Int64()):
			v.SetInt(i.Int64())
			return nil
		case v.CanUint() && i.IsUint64() && !v.OverflowUint(i.Uint64()):
			v.SetUint(i.Uint64())
			return nil
		}
	}
	return problem("want a number that fits %s", v.Kind())
}

func (d decoder) object(v reflect.Value) *shapeError {
	members := membersOf(v.Type())
	var seen uint64
	for name := range d.Members() {
		i := slices.IndexFunc(members, func(m member) bool { return m.name == string(name) })
		if i < 0 {
			d.Skip()
			continue
		}
		seen |= 1 << i
		if err := d.member(&members[i], v.FieldByIndex(members[i].index)); err != nil {
			return err.inMember(members[i].name)
		}
	}
	if !d.strict {
		return nil
	}
	for i := range members {
		if members[i].required && seen&(1<<i) == 0 {
			return problem("required, but missing").inMember(members[i].name)
		}
	}
	return checkEither(v, members)
}

func (d decoder) member(m *member, field reflect.Value) *shapeError {
	d.skipInvalid = m.skipInvalid && !d.intact
	switch {
	case d.Kind() == jsonread.Null && (!m.required || m.defaultOnNull && !d.intact):
		d.Skip()
		if field.SetZero(); m.clearable {
			field.Set(reflect.New(field.Type().Elem()))
		}
	case !m.defaultOnError || d.intact:
		return d.value(field)
	case d.attempt(field):
		return nil
	}
	if m.required {
		field.Set(reflect.MakeSlice(field.Type(), 0, 0))
	}
	return nil
}

func (d decoder) array(v reflect.Value) *shapeError {
	skipInvalid := d.skipInvalid
	d.skipInvalid = false
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	for i := range d.Elements() {
		n := v.Len()
		if n == v.Cap() {
			v.Grow(n + 1) // append's own growth is slower from 256 on
		}
		v.SetLen(n + 1)
		if skipInvalid {
			if !d.attempt(v.Index(n)) {
				v.SetLen(n)
			}
		} else if err := d.value(v.Index(n)); err != nil {
			return err.inElement(i)
		}
	}
	return nil
}

func (d decoder) entries(v reflect.Value) *shapeError {
	if v.Type().Elem() == reflect.TypeFor[any]() {
		v.Set(reflect.ValueOf(d.open()))
		return nil
	}
	v.Set(reflect.MakeMap(v.Type()))
	for name := range d.Members() {
		key, value := string(name), reflect.New(v.Type().Elem()).Elem()
		if err := d.value(value); err != nil {
			return err.inMember(key)
		}
		v.SetMapIndex(reflect.ValueOf(key), value)
	}
	return nil
}

func (d decoder) union(v reflect.Value) *shapeError {
	u, ok := unions[v.Type()]
	if !ok {
		return problem("%s is not a type of package acp", v.Type())
	}
	chosen, err := u.choose(*d.Reader)
	if err != nil {
		return err
	}
	wire := reflect.New(chosen.wire).Elem()
	if err := d.value(wire); err != nil {
		return err
	}
	if err := chosen.checkOpen(wire); err != nil && d.strict {
		return err
	}
	if chosen.tag != "" {
		wire.Field(0).SetString(chosen.tag) // a repeated member must not change it
	}
	v.Set(wire)
	return nil
}

// choose looks ahead for the tag and, failing that, for the required members of
// a variant that has none.
func (u union) choose(ahead jsonread.Reader) (variant, *shapeError) {
	if first := u.variants[0]; first.wire.Kind() == reflect.Slice {
		if ahead.Kind() != jsonread.Array || !ahead.Enter() {
			return first, nil // decoding it will say what is wrong, if anything is
		}
	}
	if got := ahead.Kind(); got != jsonread.Object {
		return variant{}, problem("want an object, got %s", got)
	}
	present := map[string]bool{}
	for bytes := range ahead.Members() {
		name := string(bytes)
		if name != u.tag {
			present[name] = true
		} else if present[name] = ahead.Kind() == jsonread.String; present[name] {
			tag := ahead.Text()
			if i := slices.IndexFunc(u.variants, func(v variant) bool { return v.tag == tag }); i >= 0 && tag != "" {
				return u.variants[i], nil
			}
			continue
		}
		ahead.Skip()
	}
	var wanted []string
	for _, v := range u.variants {
		switch {
		case v.tag != "":
			wanted = append(wanted, fmt.Sprintf("%s %q", u.tag, v.tag))
		case slices.ContainsFunc(v.required, func(name string) bool { return !present[name] }):
			wanted = append(wanted, "members "+strings.Join(v.required, ", "))
		default:
			return v, nil
		}
	}
	return variant{}, problem("want %s", strings.Join(wanted, " or "))
}
