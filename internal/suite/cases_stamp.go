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

// equal says how a value differs from the JSON that it should have, if it does.
func equal(what string, value any, want []byte) error {
	if got := mustEncode(value); !sameJSON(got, want) {
		return fmt.Errorf("%s is %s in place of %s", what, show(got), want)
	}
	return nil
}

// unchanged is equal for a result that the handler keeps.
func unchanged(value any, was []byte) error {
	return equal(fmt.Sprintf("the handler's own %T changed, and", value), value, was)
}

func stampShared(s stage) error {
	// One request goes first, since writes to a map by many at once end the process.
	shared := object{"_meta": object{}}
	for _, n := range []int{1, atOnce} {
		err := s.stamping("suite", shared).expect(inMemory(), n, result(`{"_meta":{"by":"suite"}}`))
		if err := cmp.Or(err, unchanged(shared, []byte(`{"_meta":{}}`))); err != nil {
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
	const (
		fresh = `{"content":"x","_meta":{"by":"suite"}}`
		added = `{"content":"x","_meta":{"own":1,"by":"suite"}}`
	)
	for _, c := range []struct {
		kept any
		want string
	}{
		{object{"content": "x"}, fresh},
		{object{"content": "x", "_meta": object{"own": 1}}, added},
		{object{"content": "x", "_meta": map[string]int{"own": 1}}, added},
		{fileWith(nil), fresh},
		{fileWith(object{"own": 1}), added},
		{*fileWith(object{"own": 1}), added},
	} {
		was := mustEncode(c.kept)
		err := s.stamping("suite", c.kept).expectOnBoth(result(c.want))
		if err := cmp.Or(err, unchanged(c.kept, was)); err != nil {
			return err
		}
	}
	return nil
}

func stampOddMeta(s stage) error {
	for _, meta := range []any{"text", 7, []any{1, 2}, map[int]string{1: "one"}} {
		value := object{"_meta": meta}
		if err := s.stamping("suite", value).expectOnBoth(result(string(mustEncode(value)))); err != nil {
			return err
		}
	}
	return nil
}

func stampOpaque(s stage) error {
	for _, value := range []any{object{"ok": true}, fileWith(nil), json.RawMessage(`{"ok":true}`)} {
		if err := s.stamping(opaque, value).expectOnBoth(refused); err != nil {
			return err
		}
	}
	return nil
}
