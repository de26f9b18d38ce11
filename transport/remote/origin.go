package remote

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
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

// AllowOrigin lets web pages of an origin, such as "http://localhost:3000", use
// the server. Call it before Serve.
func (s *Server) AllowOrigin(origin string) error {
	u, err := url.Parse(strings.ToLower(strings.TrimSuffix(origin, "/")))
	if err != nil || u.Host == "" || strings.Contains(u.Host, "*") || u.String() != u.Scheme+"://"+u.Host {
		return fmt.Errorf("%q is not an origin; give a scheme, a host and any port, such as http://localhost:3000", origin)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme] // which browsers leave out
	s.origins = append(s.origins, strings.TrimSuffix(u.String(), defaultPort))
	return nil
}

// checkOrigin refuses a request that a web page made without being allowed to:
// directly, or by having its own name resolve to loopback. To a page that is
// allowed, it gives the headers that its browser will look for.
func (s *Server) checkOrigin(response http.Header, r *http.Request) *statusError {
	if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return &statusError{http.StatusForbidden, "the Host header must name a loopback address"}
	}
	for _, origin := range r.Header["Origin"] {
		if !slices.Contains(s.origins, strings.ToLower(origin)) {
			return &statusError{http.StatusForbidden, fmt.Sprintf("the server was not told to accept the Origin %.200q", origin)}
		}
		response.Set("Access-Control-Allow-Origin", origin)
		response.Set("Access-Control-Allow-Credentials", "true")
		response.Set("Access-Control-Allow-Methods", allowedMethods)
		response.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		response.Set("Access-Control-Expose-Headers", connectionHeader)
	}
	return nil
}
