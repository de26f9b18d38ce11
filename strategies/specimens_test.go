package strategies_test

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"strconv"
	"time"

	"github.com/acp-bench/acp-bench/acp"
)

// The types below are those that reflect cannot make: with methods, recursive,
// or with unexported parts.

// A mood decides what a hook does.
type mood uint8

const (
	fine mood = iota
	indented
	badUTF8
	fails
	panics
	broken
	moods
)

func (m mood) output() ([]byte, error) {
	switch m {
	case indented:
		return []byte("{\n\t\"a\": [1, \"<\u2028>\"]\n}\n"), nil
	case badUTF8:
		return []byte("\"a\xff\xc3\""), nil
	case fails:
		return nil, errors.New("no")
	case panics:
		panic("no")
	case broken:
		return []byte(`{"a":"\x"}`), nil
	}
	return []byte(`"hook"`), nil
}

type (
	valueHook struct{ M mood }
	addrHook  struct {
		M     mood
		Other any
	}
	byteHook mood
	setHook  map[string]mood
	chanHook chan int
	textHook struct{ M mood }
	addrText struct{ M mood }
	twoHooks struct{ M, N mood }
	intText  int
	nameText string

	zeroByValue struct {
		M mood
		F float64
	}
	zeroByAddr struct {
		M mood
		N int
	}
)

func (h valueHook) MarshalJSON() ([]byte, error) { return h.M.output() }
func (h *addrHook) MarshalJSON() ([]byte, error) { return h.M.output() }
func (h byteHook) MarshalJSON() ([]byte, error)  { return mood(h).output() }
func (h setHook) MarshalJSON() ([]byte, error)   { return h["a"].output() }
func (chanHook) MarshalJSON() ([]byte, error)    { return fine.output() }
func (h textHook) MarshalText() ([]byte, error)  { return h.M.output() }
func (h *addrText) MarshalText() ([]byte, error) { return h.M.output() }
func (h twoHooks) MarshalText() ([]byte, error)  { return h.M.output() }
func (h *twoHooks) MarshalJSON() ([]byte, error) { return h.N.output() }
func (h intText) MarshalText() ([]byte, error)   { return []byte("n" + strconv.Itoa(int(h))), nil }
func (h nameText) MarshalText() ([]byte, error)  { return []byte("text " + h), nil }
func (h textHook) String() string                { return "text" }

func (z zeroByValue) IsZero() bool { _, _ = z.M.output(); return z.M == fine }
func (z *zeroByAddr) IsZero() bool { _, _ = z.M.output(); return z.M == fine }

type (
	node struct {
		Value any   `json:"value,omitempty"`
		Next  *node `json:"next"`
	}
	tree    map[string][]tree
	octet   uint8
	name    string
	object  map[string]any
	private struct {
		A      float64
		Hidden chan int `json:"-"`
		state  func()   //nolint:unused // only there to be skipped
	}

	Left  struct{ A, B any }
	Right struct {
		A any
		C any `json:"B"`
	}
	rivals struct { // A is hidden by a tie, and Left.B by a tag
		Left
		*Right
	}
	shadows struct {
		rivals
		B string
	}
	viaPrivate struct{ *private }
	Loop       struct {
		*Loop
		A any
	}
	diamond struct {
		rivals
		Left
	}
	inherits struct {
		*valueHook
		Extra chan int
	}
	extended struct {
		acp.ReadTextFileResponse
		Extra any
	}
)

var plainTypes = []reflect.Type{
	reflect.TypeFor[bool](), reflect.TypeFor[string](), reflect.TypeFor[name](), reflect.TypeFor[int](),
	reflect.TypeFor[int8](), reflect.TypeFor[int64](), reflect.TypeFor[uint64](), reflect.TypeFor[uintptr](),
	reflect.TypeFor[byte](), reflect.TypeFor[octet](), reflect.TypeFor[[]byte](), reflect.TypeFor[[]string](),
	reflect.TypeFor[float32](), reflect.TypeFor[float64](), reflect.TypeFor[json.Number](), reflect.TypeFor[time.Duration](),
	reflect.TypeFor[any](), reflect.TypeFor[any](), reflect.TypeFor[[]any](), reflect.TypeFor[map[string]any](),
	reflect.TypeFor[object](),
}

var oddTypes = []reflect.Type{
	reflect.TypeFor[chan int](), reflect.TypeFor[func()](), reflect.TypeFor[complex128](),
	reflect.TypeFor[json.RawMessage](), reflect.TypeFor[time.Time](), reflect.TypeFor[*big.Int](), reflect.TypeFor[netip.Addr](),
	reflect.TypeFor[valueHook](), reflect.TypeFor[addrHook](), reflect.TypeFor[byteHook](), reflect.TypeFor[setHook](),
	reflect.TypeFor[chanHook](), reflect.TypeFor[textHook](), reflect.TypeFor[addrText](), reflect.TypeFor[twoHooks](),
	reflect.TypeFor[intText](), reflect.TypeFor[nameText](), reflect.TypeFor[zeroByValue](), reflect.TypeFor[zeroByAddr](),
	reflect.TypeFor[json.Marshaler](), reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[fmt.Stringer](),
	reflect.TypeFor[node](), reflect.TypeFor[tree](), reflect.TypeFor[private](), reflect.TypeFor[rivals](),
	reflect.TypeFor[shadows](), reflect.TypeFor[viaPrivate](), reflect.TypeFor[Loop](), reflect.TypeFor[diamond](),
	reflect.TypeFor[inherits](), reflect.TypeFor[extended](),
}

var oddKeys = []reflect.Type{
	reflect.TypeFor[name](), reflect.TypeFor[int](), reflect.TypeFor[uint8](), reflect.TypeFor[bool](),
	reflect.TypeFor[float32](), reflect.TypeFor[float64](), reflect.TypeFor[any](), reflect.TypeFor[json.Number](),
	reflect.TypeFor[struct{ X int }](), reflect.TypeFor[[1]int](), reflect.TypeFor[*int](), reflect.TypeFor[textHook](),
	reflect.TypeFor[*textHook](), reflect.TypeFor[addrText](), reflect.TypeFor[intText](), reflect.TypeFor[nameText](),
	reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[valueHook](),
}

var resultTypes = []reflect.Type{
	reflect.TypeFor[acp.InitializeResponse](), reflect.TypeFor[acp.NewSessionResponse](), reflect.TypeFor[acp.ListSessionsResponse](),
	reflect.TypeFor[acp.ReadTextFileResponse](), reflect.TypeFor[acp.TerminalOutputResponse](), reflect.TypeFor[acp.CreateElicitationResponse](),
}
