package main

import (
	"fmt"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A member is a field that encoding/json writes.
type member struct {
	name     string // in JSON
	selector string // in Go, from the outermost struct
	option   string // omitempty, omitzero or none
	typ      types.Type
}

var simpleTag = regexp.MustCompile(`^(\w+)(?:,(omitempty|omitzero))?$`)

// members flattens embedded structs. It refuses what would call on the finer
// rules of encoding/json, so that an encoder cannot quietly differ from it.
func members(s *types.Struct) ([]member, error) {
	var all []member
	for i := range s.NumFields() {
		field, tag := s.Field(i), reflect.StructTag(s.Tag(i)).Get("json")
		inner, isStruct := field.Type().Underlying().(*types.Struct)
		switch parts := simpleTag.FindStringSubmatch(tag); {
		case field.Exported() && parts != nil:
			all = append(all, member{parts[1], field.Name(), parts[2], field.Type()})
		case field.Exported() && field.Embedded() && isStruct && tag == "":
			promoted, err := members(inner)
			if err != nil {
				return nil, err
			}
			for _, m := range promoted {
				m.selector = field.Name() + "." + m.selector
				all = append(all, m)
			}
		default:
			return nil, fmt.Errorf("field %s is neither embedded nor exported with a simple tag", field.Name())
		}
	}
	for i, m := range all {
		if slices.ContainsFunc(all[:i], func(earlier member) bool { return earlier.name == m.name }) {
			return nil, fmt.Errorf("two fields are named %q", m.name)
		}
	}
	return all, nil
}

// A variant is one choice of a union. Package acp hides it in a wire type: a
// struct of a tag and the variant or, with no tag, the variant renamed.
type variant struct {
	*types.Named
	tag string // the name of the member that tells variants apart
}

func isUnion(t types.Type) bool {
	i, ok := t.Underlying().(*types.Interface)
	return ok && !i.Empty()
}

func variants(union *types.Named, declared []*types.Named) ([]variant, error) {
	var all []variant
	for _, t := range declared {
		if !t.Obj().Exported() || !declares(t, "As"+name(union)) {
			continue
		}
		i := slices.IndexFunc(declared, func(wire *types.Named) bool { return name(wire) == "wire"+name(t) })
		if i < 0 {
			return nil, fmt.Errorf("variant %s has no wire type", name(t))
		}
		v, wire := variant{Named: t}, declared[i].Underlying()
		if !types.Identical(wire, t.Underlying()) {
			s, ok := wire.(*types.Struct)
			if !ok || s.NumFields() != 2 || s.Field(0).Type() != types.Typ[types.String] || s.Field(1).Type() != t {
				return nil, fmt.Errorf("the wire type of %s is not a tag and the variant", name(t))
			}
			fields, err := members(s)
			if err != nil {
				return nil, fmt.Errorf("the wire type of %s: %w", name(t), err)
			}
			v.tag = fields[0].name
		}
		all = append(all, v)
	}
	return all, nil
}

func name(t *types.Named) string { return t.Obj().Name() }

func declares(t *types.Named, method string) bool {
	return slices.ContainsFunc(slices.Collect(t.Methods()), func(f *types.Func) bool { return f.Name() == method })
}

// hook returns a method by which t takes part in its own encoding, or "".
func hook(t *types.Named) string {
	for method := range t.Methods() {
		if n := method.Name(); strings.HasPrefix(n, "Marshal") || n == "AppendText" || n == "IsZero" {
			return n
		}
	}
	return ""
}

// holds reports whether a t can hold a target other than through an interface.
// Encoders count depth only at interfaces, so no type may hold itself.
func holds(t types.Type, target *types.Named, seen map[types.Type]bool) bool {
	if seen[t] {
		return t == target
	}
	seen[t] = true
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return holds(t.Elem(), target, seen)
	case *types.Struct:
		for field := range t.Fields() {
			if holds(field.Type(), target, seen) {
				return true
			}
		}
	}
	return false
}
