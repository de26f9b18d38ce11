package remote

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Listen listens on a loopback address such as "127.0.0.1:0", and refuses any other.
func Listen(addr string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil || !isLoopback(host) {
		return nil, notLoopback(addr)
	}
	if strings.EqualFold(host, "localhost") { // whatever a resolver may say
		host = "127.0.0.1"
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func notLoopback(addr string) error {
	return fmt.Errorf("cannot listen on %q: there is no authentication, so give a loopback address and port, such as 127.0.0.1:0", addr)
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// foreignHeader names the header, if any, which shows that r was made by a web
// page from elsewhere: directly, or by having its own name resolve to loopback.
func foreignHeader(r *http.Request) string {
	if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return "Host"
	}
	for _, origin := range r.Header["Origin"] {
		if u, err := url.Parse(origin); err != nil || !isLoopback(u.Hostname()) {
			return "Origin"
		}
	}
	return ""
}
