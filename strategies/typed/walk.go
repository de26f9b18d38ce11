package typed

import (
	"encoding/json"
	"math"
	"reflect"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A walker visits the open parts of one value. Its methods return nil for a
// part that is safe. Their room is how many more levels the codec is sure to
// write, which is also what ends the walk of a cycle.
type walker struct {
	codec     codec.Codec
	safeDepth int      // the room at the top of the value
	scratch   *scratch // nil until the codec is asked something
	unsure    bool     // even if no fault is found, the codec must see the whole value
}

// open checks a value whose type is known only now. The types that decoded JSON
// and _meta are made of need no reflection.
func (w *walker) open(v any, room int) *fault {
	switch v := v.(type) {
	case nil, string, bool, int, int64, []string:
		if room > 0 {
			return nil
		}
	case float64:
		if isFinite(v) {
			return nil
		}
	case map[string]any:
		return w.object(v, room)
	case []any:
		if room > 0 {
			return w.array(v, room)
		}
	}
	if v == nil {
		return nil
	}
	return w.dynamic(reflect.ValueOf(v), room)
}

func (w *walker) object(m map[string]any, room int) *fault {
	if room <= 0 {
		return w.suspect(m)
	}
	for key, v := range m {
		if f := w.open(v, room-1); f != nil {
			return f.under(key)
		}
	}
	return nil
}

func (w *walker) array(list []any, room int) *fault {
	for i, v := range list {
		if f := w.open(v, room-1); f != nil {
			return f.at(i)
		}
	}
	return nil
}

func (w *walker) dynamic(v reflect.Value, room int) *fault {
	p := prove(v.Type())
	w.unsure = w.unsure || p.odd
	for _, probe := range p.probes {
		w.unsure = w.unsure || w.ask(probe) != nil
	}
	return w.value(p.root, v, room-p.levels)
}

func (w *walker) value(p *plan, v reflect.Value, room int) *fault {
	if room <= 0 {
		if v.CanAddr() {
			return undecided // taken out of its place, it might be encoded another way
		}
		return w.suspect(v.Interface())
	}
	switch p.op {
	case opClosed:
		return nil
	case opFloat:
		if isFinite(v.Float()) {
			return nil
		}
	case opNumber:
		if isNumber(json.Number(v.String())) {
			return nil
		}
	case opInterface:
		return w.open(v.Interface(), room)
	case opObject:
		return w.object(v.Interface().(map[string]any), room)
	case opPointer:
		if v.IsNil() {
			return nil
		}
		return w.value(p.elem, v.Elem(), room-1)
	case opList:
		return w.list(p, v, room)
	case opMap:
		return w.entries(p, v, room)
	case opStruct:
		return w.fields(p, v, room)
	case opHook:
		return w.hook(v, room)
	case opAddrHook:
		// Codecs differ on when they have a value's address, so it must be safe both
		// ways. Only its type can say so of its fields, which the hook may guard with a lock.
		if v.CanAddr() && p.elem.op == opClosed && w.hook(v.Addr(), room) == nil {
			return nil
		}
		return undecided
	case opUnsure:
		return undecided
	}
	return w.suspect(v.Interface())
}

func (w *walker) list(p *plan, v reflect.Value, room int) *fault {
	for i := range v.Len() {
		if f := w.value(p.elem, v.Index(i), room-1); f != nil {
			return f.at(i)
		}
	}
	return nil
}

func (w *walker) fields(p *plan, v reflect.Value, room int) *fault {
	for i := range p.open {
		field := &p.open[i]
		fv := field.in(v)
		if !fv.IsValid() || field.plan.op == opObject && fv.IsNil() { // most _meta is absent
			continue
		}
		omitted, sure := field.omits(fv)
		if !sure {
			return undecided
		}
		if omitted {
			continue
		}
		if f := w.value(field.plan, fv, room-1); f != nil {
			return f.under(field.name)
		}
	}
	return nil
}

func (w *walker) entries(p *plan, m reflect.Value, room int) *fault {
	if m.Len() == 0 {
		return nil // dynamic has asked about the type of its keys
	}
	if p.keySet != nil {
		if f := w.keys(p.keySet, m); f != nil {
			return f
		}
	}
	if p.elem.op == opClosed {
		return nil
	}
	spare := p.spare.Get()
	elem := reflect.ValueOf(spare).Elem()
	defer func() {
		elem.SetZero()
		p.spare.Put(spare)
	}()
	for it := m.MapRange(); it.Next(); {
		elem.SetIterValue(it)
		if f := w.value(p.elem, elem, room-1); f != nil {
			return f.underKey(it.Key())
		}
	}
	return nil
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func isNumber(n json.Number) bool {
	// Of all JSON, only a number ends in a digit.
	return n != "" && n[0] > ' ' && n[len(n)-1]-'0' <= 9 && jsonscan.Check([]byte(n)) == nil
}
