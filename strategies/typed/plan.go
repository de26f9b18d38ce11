package typed

import (
	"encoding/json"
	"reflect"
	"sync"

	"github.com/acp-bench/acp-bench/internal/hook"
)

// A proof is what a type tells about all of its values. It holds under any
// predictable codec, since it leaves open whatever they disagree on.
type proof struct {
	root *plan

	// levels bounds how deep the type nests before it recurs or reaches an
	// interface, and so covers the closed parts that no walk visits.
	levels int

	// Some codecs compile a type before they see a value, and refuse it for a
	// part that the value never reaches.
	odd    bool  // the type has such a part, and only the codec can tell
	probes []any // an empty map or slice for each type that might be one
}

// A plan says what is left to check in a value of one type.
type plan struct {
	op     op
	elem   *plan        // of a pointer, list or map; for opAddrHook, the plan of the value itself
	fields []field      // of a struct: all that are encoded
	open   []field      // those of them that need a look
	keySet reflect.Type // map[K]bool, for a map whose keys the codec must judge
	spare  sync.Pool    // of pointers to a map's element type, to iterate without allocating
}

type op uint8

const (
	opClosed    op = iota // every value is safe
	opFloat               // safe if finite
	opNumber              // a json.Number: safe if valid
	opInterface           // depends on what it holds
	opObject              // a map[string]any
	opPointer
	opList
	opMap
	opStruct
	opHook     // encodes itself
	opAddrHook // encodes itself, or does so differently, if the codec has its address
	opOpaque   // has no JSON form, unless the codec says otherwise
	opUnsure   // can be judged only in its place, with the whole value
)

var proofs sync.Map // reflect.Type to *proof

func prove(t reflect.Type) *proof {
	if p, ok := proofs.Load(t); ok {
		return p.(*proof)
	}
	c := compiler{proof: new(proof), plans: map[reflect.Type]*plan{}}
	c.root = c.plan(t)
	c.levels = len(c.plans)
	if c.needsAddress { // a codec that could miss the hook refuses the type
		c.probes = append(c.probes, reflect.Zero(reflect.SliceOf(t)).Interface())
	}
	proofs.Store(t, c.proof)
	return c.proof
}

type compiler struct {
	*proof
	plans        map[reflect.Type]*plan
	needsAddress bool // some part has a hook on its pointer alone
}

func (c *compiler) plan(t reflect.Type) *plan {
	if p := c.plans[t]; p != nil {
		return p
	}
	// A type that meets itself finds this plan open, as it must be: its values
	// can be cyclic.
	p := &plan{op: opUnsure}
	c.plans[t] = p

	byValue, byAddr := hook.Of(t), hook.Of(reflect.PointerTo(t))
	if (byValue|byAddr)&hook.JSONTo != 0 { // a codec that cannot call it refuses the type
		c.probes = append(c.probes, reflect.Zero(reflect.SliceOf(t)).Interface())
	}
	switch {
	case (byValue|byAddr)&(hook.AppendText|hook.Foreign) != 0 && byValue&hook.JSON == 0, // only some call these
		byValue != 0 && t.Kind() == reflect.Interface: // its place decides which hook is called
		p.op, c.odd = opUnsure, true
	case byAddr&^byValue != 0:
		p.op, p.elem, c.needsAddress = opAddrHook, &plan{op: opHook}, true
		if byValue == 0 {
			c.byKind(p.elem, t)
		}
	case byValue != 0:
		p.op = opHook
	default:
		// goccy refuses a **T if *T has a hook.
		c.odd = c.odd || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Pointer && hook.Of(t.Elem()) != 0
		c.byKind(p, t)
	}
	return p
}

func (c *compiler) byKind(p *plan, t reflect.Type) {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.Number]():
		p.op = opNumber
	case t == reflect.TypeFor[map[string]any]():
		p.op, p.elem = opObject, c.plan(t.Elem())
	case kind == reflect.Bool || kind == reflect.String || isInteger(kind):
		p.op = opClosed
	case kind == reflect.Float32 || kind == reflect.Float64:
		p.op = opFloat
	case kind == reflect.Interface:
		p.op = opInterface
	case kind == reflect.Pointer:
		c.container(p, opPointer, t)
	case kind == reflect.Slice || kind == reflect.Array:
		c.container(p, opList, t)
	case kind == reflect.Map:
		if !isPlainKey(t.Key()) {
			p.keySet = reflect.MapOf(t.Key(), reflect.TypeFor[bool]())
			c.probes = append(c.probes, reflect.MakeMap(p.keySet).Interface())
		}
		p.spare.New = func() any { return reflect.New(t.Elem()).Interface() }
		c.container(p, opMap, t)
	case kind == reflect.Struct:
		c.structure(p, t)
	default:
		p.op = opOpaque
	}
}

func (c *compiler) container(p *plan, o op, t reflect.Type) {
	p.op, p.elem = o, c.plan(t.Elem())
	if p.elem.op == opClosed && p.keySet == nil {
		p.op = opClosed
	}
}

func (c *compiler) structure(p *plan, t reflect.Type) {
	all, ok := candidates(t, nil, map[reflect.Type]bool{})
	if !ok {
		p.op, c.odd = opUnsure, true
		return
	}
	for i, f := range all { // a codec may compile even the hidden ones
		all[i].plan = c.plan(f.typ)
		c.odd = c.odd || f.omitEmpty && !hasEmpty(f.typ.Kind())
	}
	p.op, p.fields = opStruct, dominant(all)
	for _, f := range p.fields {
		if f.plan.op != opClosed || f.asksIsZero { // IsZero may panic
			p.open = append(p.open, f)
		}
	}
	if p.open == nil {
		p.op = opClosed
	}
}

func isInteger(k reflect.Kind) bool { return reflect.Int <= k && k <= reflect.Uintptr }

func isPlainKey(t reflect.Type) bool {
	return (t.Kind() == reflect.String || isInteger(t.Kind())) &&
		t != reflect.TypeFor[json.Number]() && hook.Of(reflect.PointerTo(t)) == 0
}
