package matrix

import "slices"

// A Path is what carries a reply, and so where its timing starts and stops.
type Path string

// The paths.
const (
	Encode Path = "encode"
	Wrap   Path = "wrap"
	Stdio  Path = "stdio"
	WS     Path = "ws"
	HTTP   Path = "http"
	Memory Path = "memory"
)

// A pathRow is all that is true of a path. One that is timed in process also needs
// its function in the package serve.
type pathRow struct {
	path      Path
	transport Path // that the suite is played on; the path itself if it has a connection
	inProcess bool
	values    bool // its transport takes values, and not bytes
	envelope  bool // it marshals the envelope around the result, which Spliced spares it
	calls     bool // recorded notifications and requests are timed there too
	where     string
	words     string
}

var pathRows = []pathRow{
	{path: Encode, transport: Stdio, inProcess: true, calls: true, where: "on encode", words: "making the reply's bytes"},
	{path: Wrap, transport: Stdio, inProcess: true, values: true, envelope: true, where: "on wrap", words: "marshalling the result, then its envelope"},
	{path: Stdio, transport: Stdio, where: "over stdio", words: "a round trip over pipes"},
	{path: WS, transport: WS, where: "over ws", words: "a round trip over a WebSocket"},
	{path: HTTP, transport: HTTP, where: "over http", words: "a round trip over HTTP"},
	{path: Memory, transport: Memory, inProcess: true, values: true, where: "in memory", words: "a round trip in one process"},
}

// Paths are in the order that reports use.
var Paths = func() (paths []Path) {
	for _, row := range pathRows {
		paths = append(paths, row.path)
	}
	return paths
}()

// Transports returns the paths on which the suite is played.
func Transports() []Path {
	return slices.DeleteFunc(slices.Clone(Paths), func(p Path) bool { return p.Transport() != p })
}

// row takes a path that this build does not know, from a stored run, for a wire.
func (p Path) row() pathRow {
	for _, row := range pathRows {
		if row.path == p {
			return row
		}
	}
	return pathRow{path: p, transport: p, where: "over " + string(p)}
}

// InProcess reports whether the subject times the path itself. Otherwise it is a
// wire, which the driver times from the request to the reply's last byte, undecoded.
func (p Path) InProcess() bool { return p.row().inProcess }

// Transport returns the path on which the suite must pass for p to be timed.
func (p Path) Transport() Path { return p.row().transport }

// RoundTrip reports whether the path times a whole request, and not only the making of its reply.
func (p Path) RoundTrip() bool { return p.Transport() == p }

// TakesValues reports whether the path's transport is handed values rather than bytes.
func (p Path) TakesValues() bool { return p.row().values }

// MarshalsEnvelope reports whether the path has the work that [Spliced] saves.
func (p Path) MarshalsEnvelope() bool { return p.row().envelope }

// TimesCalls reports whether recorded notifications and requests are timed on the path.
func (p Path) TimesCalls() bool { return p.row().calls }

// Where says where a time was taken, as in "over stdio".
func (p Path) Where() string { return p.row().where }

// Words says what the path times, for a legend.
func (p Path) Words() string { return p.row().words }
