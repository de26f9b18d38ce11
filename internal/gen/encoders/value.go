package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// value writes statements that append x, an addressable expression of type t.
func (w *writer) value(x string, t types.Type, notNil bool) {
	try := func(format string, args ...any) {
		w.line("if b, err = "+format+"; err != nil {\nreturn b, err\n}", args...)
	}
	if pointer, ok := t.(*types.Pointer); ok && w.hasEncoder(pointer.Elem()) {
		try("append%s(b, %s, depth)", name(pointer.Elem().(*types.Named)), x)
		return
	}
	switch under := t.Underlying(); {
	case w.hasEncoder(t):
		try("append%s(b, &%s, depth)", name(t.(*types.Named)), x)
	case isUnion(t) && w.isDeclared(t):
		try("append%s(b, %s, depth)", name(t.(*types.Named)), x)
	case types.Identical(under, anyType):
		try("appendValue(b, %s, depth)", x)
	case types.Identical(under, types.NewMap(types.Typ[types.String], anyType)):
		try("appendMap(b, %s, depth)", x)
	case under == types.Typ[types.Float64]:
		try("appendFloat(b, %s)", convert(x, t, types.Float64))
	default:
		if basic, ok := under.(*types.Basic); ok {
			w.scalar(x, t, basic)
		} else if notNil {
			w.container(x, t)
		} else {
			w.line("if %s == nil {\nb = append(b, `null`...)\n} else {", x)
			w.container(x, t)
			w.line("}")
		}
	}
}

var anyType = types.NewInterfaceType(nil, nil)

func (w *writer) isDeclared(t types.Type) bool {
	named, ok := t.(*types.Named)
	return ok && named.Obj().Exported() && slices.Contains(w.declared, named)
}

func (w *writer) hasEncoder(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok && w.isDeclared(t)
}

func (w *writer) scalar(x string, t types.Type, basic *types.Basic) {
	switch info := basic.Info(); {
	case info&types.IsString != 0:
		w.line("b = escape.AppendQuoted(b, %s)", convert(x, t, types.String))
	case info&types.IsBoolean != 0:
		w.line("b = strconv.AppendBool(b, %s)", convert(x, t, types.Bool))
	case info&types.IsUnsigned != 0 && basic.Kind() != types.Uint8: // bytes in a slice are base64
		w.line("b = strconv.AppendUint(b, %s, 10)", convert(x, t, types.Uint64))
	case info&(types.IsInteger|types.IsUnsigned) == types.IsInteger:
		w.line("b = strconv.AppendInt(b, %s, 10)", convert(x, t, types.Int64))
	default:
		w.report(fmt.Errorf("no encoder for %s", t))
	}
}

func convert(x string, from types.Type, to types.BasicKind) string {
	if from == types.Typ[to] {
		return x
	}
	return types.Typ[to].Name() + "(" + x + ")"
}

// container is value for a pointer, slice or map that is not nil.
func (w *writer) container(x string, t types.Type) {
	switch under := t.Underlying().(type) {
	case *types.Pointer:
		w.value("*"+x, under.Elem(), false)
		return
	case *types.Slice:
		// The index is named for its depth, since x may use those of outer loops.
		i := string(rune('i' + strings.Count(x, "[")))
		w.line("b = append(b, '[')\nfor %s := range %s {\nif %[1]s > 0 {\nb = append(b, ',')\n}", i, x)
		if strings.HasPrefix(x, "*") {
			x = "(" + x + ")"
		}
		w.value(x+"["+i+"]", under.Elem(), false)
		w.line("}\nb = append(b, ']')")
		return
	case *types.Map:
		if key, ok := under.Key().Underlying().(*types.Basic); ok && key.Kind() == types.String {
			w.line("{\nstart := len(b)\nfor key, entry := range %s {", x)
			w.line("b = appendKey(b, %s)", convert("key", under.Key(), types.String))
			w.value("entry", under.Elem(), false)
			w.line("}\nb = closeObject(b, start)\n}")
			return
		}
	}
	w.report(fmt.Errorf("no encoder for %s", t))
}
