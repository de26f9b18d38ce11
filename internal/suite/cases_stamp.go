package suite

import (
	"cmp"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// atOnce is how many requests share one result.
const atOnce = 32

func (s stage) stamping(value, result any) stage {
	s = s.serving(returns(result))
	s.opts.Stamp = &peer.Stamp{Key: "by", Value: value}
	return s
}

// stamps has n requests at once answered with a result that the handler keeps, which
// must come stamped as wanted and stay unchanged.
func (s stage) stamps(kept any, n int, want string) error {
	was := mustEncode(kept)
	err := s.stamping("suite", kept).expect(n, result(want))
	return cmp.Or(err, equal(fmt.Sprintf("the handler's own %T changed, and", kept), kept, was))
}

// equal says how a value differs from the JSON that it should have, if it does.
func equal(what string, value any, want []byte) error {
	if got := mustEncode(value); !sameJSON(got, want) {
		return fmt.Errorf("%s is %s in place of %s", what, show(got), want)
	}
	return nil
}

func stampShared(s stage) error {
	// One request goes first, since writes to a map by many at once end the process.
	shared := object{"_meta": object{}}
	for _, n := range []int{1, atOnce} {
		if err := s.stamps(shared, n, `{"_meta":{"by":"suite"}}`); err != nil {
			return err
		}
	}

	ping := func(identity any, want string) error {
		var pong json.RawMessage
		d := &transport.Dispatcher{Server: s.opts, Identity: identity, Key: "by"}
		if err := dispatch(d, s.ctx, "ping", nil, &pong); err != nil {
			return fmt.Errorf("a ping failed: %w", err)
		}
		return equal("a ping's result", pong, []byte(want))
	}
	var pings errgroup.Group
	for i := range atOnce {
		pings.Go(func() error { return ping(i, fmt.Sprintf(`{"_meta":{"by":%d}}`, i)) })
	}
	if err := pings.Wait(); err != nil {
		return err
	}
	return ping(nil, `{}`)
}

func stampRetained(s stage) error {
	const fresh = `{"content":"x","_meta":{"by":"suite"}}`
	const added = `{"content":"x","_meta":{"own":1,"by":"suite"}}`
	return cmp.Or(
		s.stamps(object{"content": "x"}, 1, fresh),
		s.stamps(object{"content": "x", "_meta": object{"own": 1}}, 1, added),
		s.stamps(object{"content": "x", "_meta": map[string]int{"own": 1}}, 1, added),
		s.stamps(fileWith(nil), 1, fresh),
		s.stamps(fileWith(object{"own": 1}), 1, added),
		s.stamps(*fileWith(object{"own": 1}), 1, added),
	)
}

func stampOddMeta(s stage) (err error) {
	for _, meta := range []any{"text", 7, []any{1, 2}, map[int]string{1: "one"}} {
		value := object{"_meta": meta}
		err = cmp.Or(err, s.stamps(value, 1, string(mustEncode(value))))
	}
	return err
}

func stampOpaque(s stage) (err error) {
	for _, value := range []any{object{"ok": true}, fileWith(nil), json.RawMessage(`{"ok":true}`)} {
		err = cmp.Or(err, s.stamping(opaque, value).expect(1, refused))
	}
	return err
}
