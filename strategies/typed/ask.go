package typed

import (
	"reflect"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A scratch buffer takes the output of what the codec is asked to encode.
type scratch struct {
	out  []byte
	peak int // the longest output in this walk
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// ask has the codec encode one part of the value.
func (w *walker) ask(part any) *fault {
	if w.scratch == nil {
		w.scratch = scratches.Get().(*scratch)
	}
	s := w.scratch
	var err error
	if s.out, err = w.codec.Append(s.out[:0], part); err != nil {
		return &fault{cause: err}
	}
	s.peak = max(s.peak, len(s.out))
	return nil
}

// release keeps a buffer of any size for as long as it is put to use.
func (w *walker) release() {
	if s := w.scratch; s != nil && cap(s.out) <= max(64<<10, 16*s.peak) {
		s.peak = 0
		scratches.Put(s)
	}
}

// suspect settles a part that the walk cannot pass. If the codec refuses it
// alone, it will in its place. The reverse does not follow: its place is deeper.
func (w *walker) suspect(part any) *fault {
	if f := w.ask(part); f != nil {
		return f
	}
	return undecided
}

// keys has the codec judge the keys of m without their values.
func (w *walker) keys(keySet reflect.Type, m reflect.Value) *fault {
	set, present := reflect.MakeMapWithSize(keySet, m.Len()), reflect.ValueOf(true)
	for key := range m.Seq() {
		set.SetMapIndex(key, present)
	}
	if w.ask(set.Interface()) != nil {
		return w.suspect(m.Interface()) // for an error that names the map's own type
	}
	return nil
}

// hook checks a value that encodes itself, by having it do so.
func (w *walker) hook(v reflect.Value, room int) *fault {
	if isPlainTime(v) {
		return nil
	}
	switch v.Kind() {
	case reflect.Map, reflect.Func, reflect.Chan:
		if v.IsNil() {
			return undecided // whether its hook is called depends on its place
		}
	}
	if f := w.ask(v.Interface()); f != nil {
		return f
	}

	// Go 1.27 counts the levels of a hook's output on top of those around it.
	// The room has been charged one level for the hook's own type.
	if around := w.safeDepth - room - 1; jsonscan.TooDeepInside(w.scratch.out, around) {
		return undecided
	}
	return nil
}

// isPlainTime reports whether v is a time, or points to one, that RFC 3339 can express.
// That is the commonest hook, and has no other way to fail.
func isPlainTime(v reflect.Value) bool {
	const day = 24 * 60 * 60
	if v.Type() == reflect.TypeFor[*time.Time]() && !v.IsNil() {
		v = v.Elem()
	}
	t, ok := reflect.TypeAssert[time.Time](v)
	_, offset := t.Zone()
	return ok && 0 <= t.Year() && t.Year() <= 9999 && -day < offset && offset < day
}
