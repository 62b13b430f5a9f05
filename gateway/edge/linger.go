package edge

import (
	"io"
	"net"
	"sync"
	"time"
)

// Linger makes a listener's connections close in stages, as RFC 9112 advises in section 9.6: they stop writing, and
// discard what still comes until the client closes or Grace is over.
//
// A request is often refused before its body is read. net/http then closes the socket, which resets the connection,
// and a client that is still sending gets that error in place of the refusal. nginx turns it into a 502.
func (p Pace) Linger(l net.Listener) net.Listener { return lingeringListener{l, p.Grace} }

type lingeringListener struct {
	net.Listener
	limit time.Duration
}

func (l lingeringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		conn = &lingeringConn{TCPConn: tcp, limit: l.limit}
	}
	return conn, err
}

type lingeringConn struct {
	*net.TCPConn
	limit time.Duration
	// open is shared by reads under way. Close takes it for good.
	open sync.RWMutex
}

func (c *lingeringConn) Read(p []byte) (int, error) {
	if !c.open.TryRLock() {
		return 0, net.ErrClosed
	}
	defer c.open.RUnlock()
	return c.TCPConn.Read(p)
}

// Close does not wait. It closes outright if called again, or if it must end a read, as when the server stops.
func (c *lingeringConn) Close() error {
	if !c.open.TryLock() || c.CloseWrite() != nil || c.SetReadDeadline(time.Now().Add(c.limit)) != nil {
		return c.TCPConn.Close()
	}
	go func() {
		defer c.TCPConn.Close()
		_, _ = io.Copy(io.Discard, c.TCPConn)
	}()
	return nil
}
