package limits

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/peer"
)

// A ticket is the params of a request in the soak, and the result of a good one.
type ticket struct {
	Number    int64  `json:"number"`
	Length    int    `json:"length"`
	SessionID string `json:"sessionId,omitempty"`
	Text      string `json:"text,omitempty"`
}

// text differs between tickets throughout, so that a reused buffer would show.
func (k ticket) text() string {
	word := fmt.Sprintf("%d \"é\"\n", k.Number)
	return strings.Repeat(word, k.Length/len(word))
}

var sessions = []string{"", "a", "b"}

// faults are the methods that must fail, with the codes of their errors.
var faults = []struct {
	method string
	code   int
}{
	{"opaque", peer.CodeInternal},
	{"nan", peer.CodeInternal},
	{"opaque-data", peer.CodeInternal},
	{"panic", peer.CodeInternal},
	{"fail", -32002},
	{"unknown", peer.CodeMethodNotFound},
	{"too-deep", peer.CodeInvalidRequest},
	{"withdrawn", 0},
}

func soakHandler(ctx context.Context, req *peer.Request) (any, error) {
	var k ticket
	if err := req.Decode(&k); err != nil {
		return nil, err
	}
	k.Text = k.text()
	switch req.Method {
	case "initialize", "echo", "too-deep":
		return &k, nil
	case "untyped":
		return map[string]any{"number": k.Number, "length": k.Length, "text": k.Text}, nil
	case "callback":
		var answer ticket
		err := req.Conn().Call(ctx, "echo", k, &answer)
		return answer, err
	case "opaque":
		return []any{k.Text, make(chan int)}, nil
	case "nan":
		return map[string]any{"n": math.NaN()}, nil
	case "opaque-data":
		return nil, &peer.Error{Code: -32002, Data: func() {}}
	case "panic":
		panic(k.Number)
	case "fail":
		return nil, &peer.Error{Code: -32002, Message: fmt.Sprint(k.Number)}
	case "withdrawn":
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return nil, peer.MethodNotFound(req.Method)
}

// errWrong marks an outcome that no disconnect can excuse.
var errWrong = errors.New("wrong outcome")

// exchange makes the request of the number given, and returns nil if its outcome is right.
func exchange(ctx context.Context, conn *peer.Conn, number int64) error {
	r := rand.New(rand.NewPCG(1, uint64(number)))
	k := ticket{Number: number, Length: r.IntN(400), SessionID: sessions[r.IntN(len(sessions))]}
	if r.IntN(200) == 0 {
		k.Length = r.IntN(200 << 10)
	}
	ctx, cancel := context.WithTimeout(ctx, lostAfter)
	defer cancel()
	if r.IntN(10) == 0 {
		fault := faults[r.IntN(len(faults))]
		return faultyExchange(ctx, conn, fault.method, fault.code, k)
	}

	var got ticket
	if err := conn.Call(ctx, []string{"echo", "echo", "echo", "untyped", "untyped", "callback"}[r.IntN(6)], k, &got); err != nil {
		return err
	}
	if got.Number != number || got.Text != k.text() {
		return fmt.Errorf("%w: request %d got the reply to %d, or the wrong text", errWrong, number, got.Number)
	}
	return nil
}

func faultyExchange(ctx context.Context, conn *peer.Conn, method string, code int, k ticket) error {
	if method == "withdrawn" { // the tap sees to its reply
		ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		if err := conn.Call(ctx, method, k, nil); !errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("a withdrawn call returned: %w", err)
		}
		return nil
	}
	err := conn.Call(ctx, method, k, nil)
	e, answered := errors.AsType[*peer.Error](err)
	switch {
	case err != nil && !answered:
		return err
	case err == nil, e.Code != code, method == "fail" && e.Message != fmt.Sprint(k.Number), strings.Contains(fmt.Sprintf("%s", e.Data), `"late"`):
		return fmt.Errorf("%w: request %d, %s, got: %w", errWrong, k.Number, method, err)
	}
	return nil
}

// A tap sits below a peer, which would pass over a reply that nobody awaits.
type tap struct {
	peer.Transport
	mu         sync.Mutex
	unanswered map[peer.ID]bool
	strays     []peer.ID
}

var tooDeep = strings.Repeat("[", 10_001)

func (t *tap) Write(m *peer.Message) error {
	if m.Method != "" && !m.ID.IsZero() {
		t.mu.Lock()
		t.unanswered[m.ID] = true
		t.mu.Unlock()
	}
	if m.Method == "too-deep" { // which no peer would write
		m = &peer.Message{Frame: fmt.Appendf(nil, `{"id":%s,"method":"echo","params":%s`, m.ID, tooDeep)}
	}
	return t.Transport.Write(m)
}

func (t *tap) Read() (*peer.Message, error) {
	m, err := t.Transport.Read()
	if err == nil && m.Parse() == nil && m.Method == "" {
		t.mu.Lock()
		defer t.mu.Unlock()
		if !t.unanswered[m.ID] {
			t.strays = append(t.strays, m.ID)
		}
		delete(t.unanswered, m.ID)
	}
	return m, err
}

func (t *tap) state() (unanswered int, strays []peer.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.unanswered), t.strays
}
