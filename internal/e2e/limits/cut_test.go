package limits

import (
	"net"
	"sync/atomic"
)

// A fuse cuts a connection once so many bytes have passed in one direction,
// which is nearly always in the middle of a frame.
type fuse struct {
	outbound  bool
	staysDown bool // once it has blown, new sockets are cut too
	armed     atomic.Bool
	left      atomic.Int64
	blown     atomic.Bool
}

// pass returns how many of n bytes get through, and whether that is the end.
func (f *fuse) pass(n int, outbound bool) (int, bool) {
	if !f.armed.Load() || outbound != f.outbound {
		return n, false
	}
	left := f.left.Add(-int64(n))
	if left >= 0 || f.blown.Swap(true) {
		return n, false
	}
	return max(0, n+int(left)), true
}

// A fusedListener fits each socket with the fuse of the moment.
type fusedListener struct {
	net.Listener
	fuse atomic.Pointer[fuse]
}

func (l *fusedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	f := l.fuse.Load()
	if f.staysDown && f.blown.Load() {
		conn.Close()
	}
	return fusedConn{conn, f}, nil
}

type fusedConn struct {
	net.Conn
	fuse *fuse
}

func (c fusedConn) SetWriteBuffer(n int) error { return c.Conn.(*net.TCPConn).SetWriteBuffer(n) }

func (c fusedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	n, cut := c.fuse.pass(n, false)
	if cut {
		c.Close()
	}
	return n, err
}

func (c fusedConn) Write(p []byte) (int, error) {
	n, cut := c.fuse.pass(len(p), true)
	n, err := c.Conn.Write(p[:n])
	if cut {
		c.Close()
		return n, net.ErrClosed
	}
	return n, err
}
