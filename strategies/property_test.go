package strategies_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/strategies/persite"
	"github.com/acp-bench/acp-bench/strategies/single"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first generated value")
	values    = flag.Uint64("values", 500, "how many values to generate")
)

var (
	allStrategies = []peer.Strategy{gate.Strategy{}, persite.Strategy{}, single.Strategy{}, typed.Strategy{}}
	allCodecs     = append(catalog.Builtin.Usable(), fussy{codec.Std()})
)

// fussy is an outside codec that states no rules, and has one that no check could guess.
type fussy struct{ codec.Codec }

func (fussy) Name() string { return "fussy" }

func (f fussy) Append(dst []byte, v any) ([]byte, error) {
	out, err := f.Codec.Append(dst, v)
	if bytes.Contains(out[len(dst):], []byte("<&>")) {
		return dst, errors.New("markup")
	}
	return out, err
}

// For each strategy and codec, the check accepts exactly what the codec can
// write, and what is sent decodes to what encoding/json gives.
func TestGeneratedValues(t *testing.T) {
	var written, refused, compared int
	for seed := *firstSeed; seed < *firstSeed+*values; seed++ {
		s := generate(seed)
		reference, referenceErr := marshal(s.value)
		types := append([]reflect.Type{reflect.TypeOf(s.value)}, s.held...)
		for _, c := range allCodecs {
			if applies(defects, c.Name(), s.held...) {
				continue
			}
			fail := func(problem any) {
				t.Errorf("-seed %d -values 1: %s: %T: %v", seed, c.Name(), s.value, problem)
			}
			out, err := c.Append(nil, s.value)
			if problem := agreement(c, s.value, out, err == nil); problem != nil {
				fail(problem)
			}
			if err == nil {
				written++
			} else {
				refused++
			}

			if applies(differences, c.Name(), types...) || applies(defects, c.Name(), types...) || c.Name() == "fussy" && err != nil {
				continue
			}
			compared++
			if (err == nil) != (referenceErr == nil) || err == nil && !sameJSON(out, reference) {
				fail(fmt.Sprintf("the codec gives %s, %v; encoding/json gives %s, %v", out, err, reference, referenceErr))
			}
		}
	}
	t.Logf("%d written, %d refused, %d compared with encoding/json", written, refused, compared)
	if total := written + refused; *values >= 500 && (refused < total/10 || written < total/2 || compared < total*3/4) {
		t.Error("the generated values are too one-sided to show anything")
	}
}

// agreement holds every strategy, and Seal, to the codec's verdict on v and to its output.
func agreement(c codec.Codec, v any, want []byte, writable bool) error {
	if writable && (!utf8.Valid(want) || bytes.ContainsAny(want, "\r\n")) {
		return fmt.Errorf("the output is not one line of UTF-8: %q", want)
	}
	sealed, err := typed.Seal(c, v)
	if (err == nil) != writable {
		return fmt.Errorf("writable is %t, but Seal gives %w", writable, err)
	}
	for _, s := range allStrategies {
		replies := map[string]reply{
			"result": respond(s, c, v, nil),
			"data":   respond(s, c, nil, &peer.Error{Code: 1, Data: v}),
		}
		if writable {
			replies["sealed"] = respond(s, c, sealed, nil)
		}
		for as, r := range replies {
			if r.late || r.refused == writable || writable && !sameJSON(r.body, want) {
				return fmt.Errorf("%T, as %s: writable is %t, with %.300s, but the reply holds %.300s", s, as, writable, want, r.body)
			}
		}
	}
	return nil
}

// A reply is a transport that keeps what is written to it.
type reply struct {
	peer.Transport
	body          []byte // the result or the error data
	refused, late bool
}

func (*reply) CarriesValues() bool { return false }

func (r *reply) Write(m *peer.Message) error {
	r.body = []byte("null")
	for _, member := range []string{`,"result":`, `,"message":"","data":`} {
		if _, rest, ok := bytes.Cut(m.Frame, []byte(member)); ok && (m.Error == nil) == (member == `,"result":`) {
			r.body = bytes.Clone(rest[:len(rest)-1])
		}
	}
	if m.Error != nil {
		r.body = bytes.TrimSuffix(r.body, []byte("}"))
		if r.refused = m.Error.Code == peer.CodeInternal; r.refused {
			r.body = bytes.Clone(m.Frame)
			r.late = bytes.Contains(m.Frame, []byte(`"late":true`))
		}
	}
	return nil
}

func respond(s peer.Strategy, c codec.Codec, result any, failure error) (r reply) {
	opts := peer.Options{Strategy: s, Codec: c, Logger: slog.New(slog.DiscardHandler)}
	_ = opts.Respond(&r, peer.IntID(1), result, failure) // only the transport's error
	return r
}

// marshal is encoding/json with no codec around it.
func marshal(v any) (_ []byte, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("panic")
		}
	}()
	return json.Marshal(v)
}

func sameJSON(a, b []byte) bool {
	x, errX := decode(a)
	y, errY := decode(b)
	return errX == nil && errY == nil && reflect.DeepEqual(x, y)
}

func decode(data []byte) (v any, err error) {
	if !json.Valid(data) {
		return nil, errors.New("invalid JSON")
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err = d.Decode(&v)
	return unquote(v), err
}

// unquote decodes strings that ",string" has quoted twice. Codecs escape the
// inner one as they would any string: sonic leaves U+2028 as it is.
func unquote(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, member := range v {
			v[key] = unquote(member)
		}
	case []any:
		for i := range v {
			v[i] = unquote(v[i])
		}
	case string:
		var inner string
		if strings.HasPrefix(v, `"`) && json.Unmarshal([]byte(v), &inner) == nil {
			return `"` + inner + `"`
		}
	}
	return v
}
