//go:build unix

package driver

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const sayHello = `read l; echo '{"jsonrpc":"2.0","id":900000001,"result":{"contract":1,"name":"sh"}}';`

func shell(script string, args ...string) Spec {
	return Spec{Command: append([]string{"sh", "-c", script, "sh"}, args...)}
}

func TestStartSaysWhyItFailed(t *testing.T) {
	for script, want := range map[string]string{
		`echo 'no such module' >&2; exit 3`:                                       `exit status 3); its stderr ends "no such module"`,
		`read l; echo '{"jsonrpc":"2.0","id":900000001,"result":{"contract":2}}'`: "it speaks contract 2",
		`read l; echo Usage:`:                                                     `it printed "Usage:" to stdout`,
	} {
		_, err := Start(t.Context(), shell(script))
		assert.ErrorContains(t, err, want)
	}
}

func TestALineSurvivesATimeoutInItsMiddle(t *testing.T) {
	p, err := Start(t.Context(), shell(`echo banner;`+sayHello+`printf 'first '; read l; printf 'half\r\n'`))
	require.NoError(t, err)
	assert.Equal(t, "banner", string(p.Noise))
	link, err := p.Link(t.Context(), matrix.Stdio)
	require.NoError(t, err)

	ctx, cancel := Within(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = link.Borrow(ctx)
	require.ErrorIs(t, err, ErrNoReply)

	line, _, err := link.RoundTrip(t.Context(), []byte("go on"))
	require.NoError(t, err)
	assert.Equal(t, "first half", string(line))
	_, err = link.Borrow(t.Context())
	require.ErrorIs(t, err, ErrExited)
	assert.NoError(t, p.Close())
}

// A grandchild holds a named pipe open, so the pipe ends only once that is gone.
func TestASubjectsChildrenEndWithIt(t *testing.T) {
	for name, ending := range map[string]string{"exits": "read l", "hangs": "sleep 600"} {
		fifo := filepath.Join(t.TempDir(), name)
		require.NoError(t, syscall.Mkfifo(fifo, 0o600))
		p, err := Start(t.Context(), shell(`sleep 600 >"$1" &`+sayHello+ending+"; true", fifo))
		require.NoError(t, err)
		held, err := os.Open(fifo)
		require.NoError(t, err)

		assert.Equal(t, name == "hangs", p.Close() != nil)
		_, err = io.ReadAll(held)
		require.NoError(t, err)
		require.NoError(t, held.Close())
	}
}

func TestParseSpec(t *testing.T) {
	specs, err := ParseSpecs([]string{`my-sdk=node "a dir/subject.js" --level=2 '$HOME' a\ b;`})
	require.NoError(t, err)
	spec := specs[0]
	assert.Equal(t, "my-sdk", spec.String())
	assert.Equal(t, []string{"node", "a dir/subject.js", "--level=2", "$HOME", "a b;"}, spec.Command)

	for text, want := range map[string]string{
		"node subject.js": "is not NAME=CMD",
		"a/b=node":        "cannot name a subject",
		"=node":           "cannot name a subject",
		"floor=node":      "built-in",
		"a= ":             "is empty",
		"a=node 'x":       "unterminated",
	} {
		_, err := ParseSpecs([]string{text})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestOnlyLoopbackIsDialled(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:1/acp": true, "http://[::1]:1/acp": true, "http://localhost:1/acp": true,
		"http://192.0.2.1/acp": false, "http://localhost.example/acp": false, "::": false,
	} {
		assert.Equal(t, want, onLoopback(address), address)
	}
}

func TestOutsideSubjectsAreSentInitialize(t *testing.T) {
	const (
		functions = `
			next() { read -r l; id=${l#*\"id\":}; id=${id%%,*}; }
			say() { echo '{"jsonrpc":"2.0","id":'$1,$2'}'; }
			hello() { say $id '"result":{"contract":1}'; }
			refuse() { say $1 '"error":{"code":'$2',"message":"no"}'; }
			agree() { say $1 '"result":{"protocolVersion":1}'; }
			is() { case $l in *$1*) ;; *) exit 1;; esac; }
		`
		noBench = "check --program"
	)
	for name, tc := range map[string]struct{ script, want string }{
		"insists on it":        {script: `next; is initialize; agree $id; next; hello`},
		"refuses it":           {script: `next; is initialize; refuse $id -32602; next; hello`},
		"refuses it unnamed":   {script: `next; is initialize; refuse null -32601; next; hello`},
		"ignores it":           {script: `next; is initialize; next; hello`},
		"is slow over it":      {script: `next; first=$id; next; refuse $id -32002; agree $first; next; hello`},
		"dies of it":           {script: `next; is hello; hello`},
		"is a plain agent":     {`next; agree $id; next; refuse $id -32601; next; refuse $id -32601`, noBench},
		"answers all with {}":  {`next; agree $id; next; say $id '"result":{}'`, noBench},
		"is some other server": {`for i in 1 2 3; do next; refuse $id -32601; done`, noBench},
	} {
		spec := shell(functions + tc.script + "; next")
		spec.Codec = matrix.OwnCodec
		p, err := Start(t.Context(), spec)
		if tc.want != "" {
			assert.ErrorIs(t, err, ErrNoBench, name)
			assert.ErrorContains(t, err, tc.want, name)
		} else if assert.NoError(t, err, name) {
			p.Kill()
		}
	}
}

func TestALongStderrKeepsItsReason(t *testing.T) {
	const flood = `yes 'goroutine 7 [select]' | head -n 9000;`
	for script, want := range map[string]string{
		`echo 'cannot bind';` + flood:       `ends "cannot bind\n`,
		flood + `echo 'panic: no';` + flood: `ends "panic: no\n`,
	} {
		_, err := Start(t.Context(), shell(`exec >&2;`+script+`echo last`))
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, `\nlast"`)
	}
}

func TestALateReplyToInitializeIsPassedOver(t *testing.T) {
	spec := shell(`read l;` + sayHello + `read l; echo '{"jsonrpc":"2.0","id":900000000,"result":{}}'; echo due`)
	spec.Codec = matrix.OwnCodec
	for _, exchange := range []func(*Link) ([]byte, error){
		func(l *Link) ([]byte, error) {
			reply, _, err := l.RoundTrip(t.Context(), nil)
			return reply, err
		},
		func(l *Link) ([]byte, error) {
			require.NoError(t, l.Send(t.Context(), nil))
			return l.Borrow(t.Context())
		},
	} {
		p, err := Start(t.Context(), spec)
		require.NoError(t, err)
		reply, err := exchange(p.Stdio)
		require.NoError(t, err)
		assert.Equal(t, "due", string(reply))
		p.Kill()
	}
}

func TestASubjectRunsInItsOwnFolder(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\n" + `test -f subject && test "$SIDE" = base || exit 1;` + sayHello
	require.NoError(t, os.WriteFile(filepath.Join(dir, "subject"), []byte(script), 0o700))
	p, err := Start(t.Context(), Spec{Command: []string{"./subject"}, Dir: dir, Env: []string{"SIDE=base"}})
	require.NoError(t, err)
	assert.NoError(t, p.Close())
}

func TestAProgramIsOpenedAndItsOwnRequestsAreAnswered(t *testing.T) {
	spec := shell(`
		read l; echo '{"jsonrpc":"2.0","id":900000001,"result":{"serverInfo":{"name":"sh","version":"2"}}}'
		read l; read l
		echo log; echo '{"jsonrpc":"2.0","method":"notifications/progress"}'
		for method in sampling/createMessage ping other; do
			echo '{"method":"'$method'","jsonrpc":"2.0","id":5}'; read -r l; answers=$answers${answers:+,}$l
		done
		echo '{"jsonrpc":"2.0","id":5,"result":['$answers']}'`)
	spec.Program = Initializing(`{"protocolVersion":"2025-11-25"}`)
	spec.Program.Answers = map[string][]byte{"sampling/createMessage": []byte(`{"model":"m"}`)}
	p, err := Start(t.Context(), spec)
	require.NoError(t, err)
	defer p.Kill()
	assert.Equal(t, "sh 2", p.Hello.Name+" "+p.Hello.Version)
	reply, _, err := p.Stdio.RoundTrip(t.Context(), Request(5, "tools/list", []byte(`{}`)))
	require.NoError(t, err)
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":5,"result":[
		{"jsonrpc":"2.0","id":5,"result":{"model":"m"}},
		{"jsonrpc":"2.0","id":5,"result":{}},
		{"jsonrpc":"2.0","id":5,"error":{"code":-32601,"message":"Method not found"}}]}`, string(reply))
}
