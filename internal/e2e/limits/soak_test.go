package limits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/strategies/persite"
	"github.com/acp-bench/acp-bench/strategies/single"
	"github.com/acp-bench/acp-bench/strategies/typed"
	"github.com/acp-bench/acp-bench/transport"
	"github.com/acp-bench/acp-bench/transport/remote"
)

const (
	concurrency = 64
	lostAfter   = 5 * time.Minute // long enough for a machine that is starved
	mostGrowth  = 2 << 20         // of the live heap, after the first round
)

var (
	strategies = []peer.Strategy{gate.Strategy{}, persite.Strategy{}, single.Strategy{}, typed.Strategy{}}
	transports = []string{"stream", "ws", "http", "memory"}
)

// TestSoak gives each strategy on each transport a server, and a connection that
// lasts the whole test. In each round half the requests go on that one, and half
// on connections that are cut. Both ends make them.
func TestSoak(t *testing.T) {
	total, err := strconv.Atoi(cmp.Or(os.Getenv("ACP_BENCH_SOAK"), "8000"))
	require.True(t, err == nil && total >= 4000, "ACP_BENCH_SOAK must be a number of requests, at least 4000")
	rounds := min(max(total/4000, 2), 10)

	s := &soak{T: t, rand: rand.New(rand.NewPCG(1, 2))}
	var sites []*site
	codecs := []codec.Codec{codec.Std(), goccy.New(), sonic.New(), direct.New()}
	for i, strategy := range strategies {
		for j, name := range transports {
			opts := peer.Options{Handler: soakHandler, Strategy: strategy, Codec: codecs[(i+j)%len(codecs)], Logger: quiet}
			sites = append(sites, newSite(t, name, opts))
		}
	}

	var heaps []int
	quota := int64((total-1)/(2*rounds*len(sites)) + 1)
	for round := range rounds {
		for _, site := range sites {
			s.drive(site.lasting, s.sent.Load()+quota)
			for until := s.sent.Load() + quota; s.sent.Load() < until; {
				s.driveDoomed(site, until)
			}
		}
		heaps = append(heaps, liveHeap())
		t.Logf("round %d: %d requests, %d connections cut, %d calls failed by that; live heap %.2f MB, %d goroutines",
			round+1, s.sent.Load(), s.cuts, s.cutShort.Load(), float64(heaps[round])/1e6, runtime.NumGoroutine())
	}
	assert.Positive(t, s.cuts)
	assert.Less(t, slices.Max(heaps)-heaps[0], mostGrowth, "the live heap grew")
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // a pool takes two to empty
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

type soak struct {
	*testing.T
	rand           *rand.Rand
	sent, cutShort atomic.Int64
	cuts           int
}

func (s *soak) driveDoomed(site *site, until int64) {
	f := &fuse{outbound: s.rand.IntN(2) == 0, staysDown: s.rand.IntN(2) == 0}
	c := site.connect(s.T, f)
	defer c.Close()
	if site.transport == "http" {
		// If the client's DELETE is lost or late, the server's calls wait out the idle timeout.
		go func() { <-c.Done(); c.server.tap.Close() }()
	}
	requests := 1 + s.rand.Int64N(min(until-s.sent.Load(), 2000))
	f.left.Store(requests*200 + s.rand.Int64N(200))
	f.armed.Store(true)
	if c.tap.CarriesValues() { // which has no frames to cut
		s.drive(c, min(until, s.sent.Load()+requests), func() { f.blown.Store(true); c.tap.Close() })
	} else {
		s.drive(c, until)
	}
	if f.blown.Load() {
		s.cuts++
	}
}

// drive makes requests until so many have been sent in all, or the connection is
// cut. It calls each of last with the last requests still under way.
func (s *soak) drive(c *client, until int64, last ...func()) {
	callers, ctx := errgroup.WithContext(s.Context())
	callers.SetLimit(concurrency)
	for s.sent.Load() < until && !c.fuse.blown.Load() && ctx.Err() == nil {
		number := s.sent.Add(1)
		callers.Go(func() error {
			err := exchange(ctx, c.caller(number), number)
			if err != nil && c.fuse.blown.Load() && !errors.Is(err, errWrong) && !errors.Is(err, context.DeadlineExceeded) {
				s.cutShort.Add(1)
				return nil
			}
			return err
		})
	}
	for _, f := range last {
		f()
	}
	require.NoError(s, callers.Wait(), c.name)

	require.Eventually(s, func() bool {
		unanswered, _ := c.state()
		return unanswered == 0 || c.fuse.blown.Load()
	}, lostAfter, time.Millisecond, "%s: a reply was lost", c.name)
	_, strays := c.state()
	require.Empty(s, strays, "%s: replies were doubled", c.name)
}

// A site is a server for one strategy on one transport.
type site struct {
	transport string
	opts      peer.Options
	listener  *fusedListener
	lasting   *client
	peers     sync.WaitGroup
	accepted  chan end
}

func (s *site) serve(t peer.Transport) {
	server := newEnd(t, s.opts)
	s.peers.Go(func() { <-server.Done() })
	s.accepted <- server
}

// An end is a peer with a tap below it.
type end struct {
	*peer.Conn
	tap *tap
}

func newEnd(t peer.Transport, opts peer.Options) end {
	tap := &tap{Transport: t, unanswered: map[peer.ID]bool{}}
	return end{peer.New(tap, opts), tap}
}

type client struct {
	end
	server end
	name   string
	fuse   *fuse
}

// caller has the two ends take turns.
func (c *client) caller(number int64) *peer.Conn {
	if number%2 == 0 {
		return c.server.Conn
	}
	return c.Conn
}

func (c *client) state() (unanswered int, strays []peer.ID) {
	near, nearStrays := c.tap.state()
	far, farStrays := c.server.tap.state()
	return near + far, slices.Concat(nearStrays, farStrays)
}

func newSite(t *testing.T, name string, opts peer.Options) *site {
	l, err := remote.Listen("127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	s := &site{transport: name, opts: opts, listener: &fusedListener{Listener: l}, accepted: make(chan end, 1)}
	t.Cleanup(s.peers.Wait) // one whose input has ended gives its handlers longer than goleak waits
	if name == "ws" || name == "http" {
		server := remote.NewServer(s.serve)
		var serving errgroup.Group
		serving.Go(func() error { return server.Serve(s.listener) })
		t.Cleanup(func() { assert.NoError(t, errors.Join(server.Close(), serving.Wait())) })
	}
	s.lasting = s.connect(t, new(fuse))
	t.Cleanup(func() { s.lasting.Close() })

	// HTTP/2 keeps buffers as large as its largest frame. Filled bit by bit, they would look like a leak.
	require.NoError(t, s.lasting.Call(t.Context(), "callback", ticket{Length: 300 << 10}, nil))
	return s
}

func (s *site) connect(t *testing.T, f *fuse) *client {
	s.listener.fuse.Store(f)
	var near, far peer.Transport
	switch s.transport {
	case "memory":
		near, far = transport.Memory()
		s.serve(far)
	case "stream":
		a, err := net.Dial("tcp", s.listener.Addr().String())
		require.NoError(t, err)
		b, err := s.listener.Accept()
		require.NoError(t, err)
		near = transport.Stream(a, a)
		s.serve(transport.Stream(b, b))
	default:
		near = dial(t, s.transport, "http://"+s.listener.Addr().String())
	}
	c := &client{
		name: fmt.Sprintf("%T under %s over %s", s.opts.Strategy, s.opts.Codec.Name(), s.transport),
		end:  newEnd(near, s.opts),
		fuse: f,
	}
	require.NoError(t, c.Call(t.Context(), "initialize", nil, nil))
	c.server = <-s.accepted
	return c
}
