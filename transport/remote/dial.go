package remote

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// endpointURL returns the http or https form of a server's URL.
func endpointURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err == nil && u.Host != "" {
		if u.Path == "" {
			u.Path = endpoint
		}
		switch u.Scheme {
		case "ws", "wss", "http", "https":
			u.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
			return u, nil
		}
	}
	return nil, fmt.Errorf("%q is not a server's URL; give one such as http://127.0.0.1:8080%s", raw, endpoint)
}

// newClient returns a client for one connection. It keeps cookies, as ACP
// requires, and talks to no host but the one that it is given.
func newClient(t *http.Transport) *http.Client {
	jar, _ := cookiejar.New(nil) // it has no way to fail
	t.DisableCompression = true
	return &http.Client{
		Transport:     t,
		Jar:           jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// negotiate returns a client that speaks HTTP/2 if the server does, and otherwise
// HTTP/1.1. Its sockets are closed when life ends.
func negotiate(ctx, life context.Context, target *url.URL) (*http.Client, error) {
	var http2, http1 http.Protocols
	http2.SetHTTP2(true)
	http2.SetUnencryptedHTTP2(true)
	http1.SetHTTP1(true)

	// Without TLS, the only way to find out is to try. Any status will do.
	probe, err := http.NewRequestWithContext(ctx, http.MethodOptions, target.String(), nil)
	if err != nil {
		return nil, err
	}
	for _, protocols := range []*http.Protocols{&http2, &http1} {
		client := newClient(&http.Transport{
			Protocols:   protocols,
			DialContext: dialerFor(life),
			HTTP2: &http.HTTP2Config{
				MaxReadFrameSize:          256 << 10, // by default, 1 MB takes 64 writes
				MaxReceiveBufferPerStream: 1 << 20,   // by default, the server gets 4 MiB ahead of a slow handler
			},
		})
		var resp *http.Response
		if resp, err = client.Do(probe); err == nil {
			discard(resp)
			return client, nil
		}
	}
	return nil, err
}

// dialerFor returns a dialer whose sockets are closed when life ends.
func dialerFor(life context.Context) func(ctx context.Context, network, addr string) (net.Conn, error) {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		_ = conn.(*net.TCPConn).SetReadBuffer(socketBuffer) // it works without
		return boundConn{conn, context.AfterFunc(life, func() { conn.Close() })}, nil
	}
}

// A boundConn is closed when a context ends, unless it is closed sooner.
type boundConn struct {
	net.Conn
	stop func() bool
}

func (c boundConn) Close() error {
	c.stop()
	return c.Conn.Close()
}
