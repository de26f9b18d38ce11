package mask

import (
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func atHome(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	t.Setenv("USERPROFILE", "/home/ann")
}

func TestCommand(t *testing.T) {
	atHome(t)
	for command, want := range map[string]string{
		`env API_TOKEN=abc mode=fast prog`:                                       `env API_TOKEN=*** mode=*** prog`,
		`env "PHRASE=two words" prog`:                                            `env 'PHRASE=***' prog`,
		`env GOGC=off GOOGLE_PROJECT=p GOAUTH=x go run .`:                        `env GOGC=off GOOGLE_PROJECT=*** GOAUTH=*** go run .`,
		`env GOPROXY=https://u:p@w@example.org/x prog`:                           `env GOPROXY=https://***@example.org/x prog`,
		`prog --api-key abc --Password=def -token g --n=3`:                       `prog --api-key *** --Password=*** -token *** --n=3`,
		`docker run -eDB=x image -env=prod`:                                      `docker run -eDB=*** image -env=prod`,
		`prog 'db://h?user=a&pwd=b' '{"token" : "c"}'`:                           `prog 'db://h?user=a&pwd=***' '{"token" : "***"}'`,
		`prog --no-secrets --port 80`:                                            `prog --no-secrets --port 80`,
		`docker run -e DB=x --env=DB2=y image`:                                   `docker run -e DB=*** --env=DB2=*** image`,
		`prog "http://example.org/?a=1&api_key=abc&b=2"`:                         `prog 'http://example.org/?a=1&api_key=***&b=2'`,
		`prog --header "Authorization: Basic abc"`:                               `prog --header 'Authorization: ***'`,
		`prog --config '{"port": 1, "apiKey": "abc"}'`:                           `prog --config '{"port": 1, "apiKey": "***"}'`,
		`sh -c 'A=b exec prog --token c | tee log'`:                              `sh -c 'A=*** exec prog --token *** | tee log'`,
		`prog --header "Authorization:Bearer abc" -H X-Id:d`:                     `prog --header 'Authorization:***' -H X-Id:***`,
		`prog "--header=Authorization: Basic abc"`:                               `prog '--header=Authorization: ***'`,
		`prog '--config={"a": 1, "token": "abc"}'`:                               `prog '--config={"a": 1, "token": "***"}'`,
		`prog --auth "Bearer abc" keycloak:24`:                                   `prog --auth 'Bearer ***' keycloak:24`,
		`prog db://u:a/b+c@h/d http://h:80/@scope/p`:                             `prog db://***@h/d http://h:80/@scope/p`,
		`sh -c 'cd x&&DSN=abc prog --set db-url=def'`:                            `sh -c 'cd x&&DSN=*** prog --set db-url=***'`,
		`java -Ddb.password=abc --token -a=b`:                                    `java -Ddb.password=*** --token ***`,
		`prog postgres://u:abc@h/d u:abc@tcp(h:3306)/d`:                          `prog postgres://***@h/d u:***@tcp(h:3306)/d`,
		`prog git@h:a/b image:1@sha256:0f npm_config_registry sk-learn-server-x`: `prog git@h:a/b image:1@sha256:0f npm_config_registry sk-learn-server-x`,
		`ssh host "prog --secret abc"`:                                           `ssh host 'prog --secret ***'`,
		`/home/ann/p -I/home/ann /home/anna /mnt/home/ann`:                       `~/p -I~ /home/anna /mnt/home/ann`,
		`env PYTHONPATH=/home/ann:/home/ann/lib python3 x`:                       `env PYTHONPATH=~:~/lib python3 x`,
		`acp-bench run --mix file=3 --rev new=HEAD`:                              `acp-bench run --mix file=3 --rev new=HEAD`,
		`acp-bench run --subject 'x=env K=v /home/ann/p'`:                        `acp-bench run --subject 'x=env K=*** ~/p'`,
		`acp-bench check '--program=key=prog --key abc'`:                         `acp-bench check '--program=key=prog --key ***'`,
		`acp-bench gate --setup 'K=v make' --head-env K=v`:                       `acp-bench gate --setup 'K=*** make' --head-env K=***`,
		`acp-bench gate --base-env GOEXPERIMENT=jsonv2`:                          `acp-bench gate --base-env GOEXPERIMENT=jsonv2`,
		`acp-bench run --subject "x=env 'K=never closed p"`:                      `acp-bench run --subject 'x=env '\''K=***'`,
	} {
		words, err := shellquote.Split(command)
		require.NoError(t, err)
		wantWords, err := shellquote.Split(want)
		require.NoError(t, err)
		assert.Equal(t, wantWords, Command(words))
		assert.Equal(t, wantWords, Command(wantWords), "masked twice")
		assert.Equal(t, want, Line(command))
	}
}

func TestText(t *testing.T) {
	atHome(t)
	command := []string{"env", `DSN=pa"ssword`, "DEBUG=1", "sh", "-c", "A=hunter2; prog"}
	for text, want := range map[string]string{
		`File "/home/ann/a.py", line 1`:        `File "~/a.py", line 1`,
		`"at\n/home/ann/a.go:1" in /home/ann.`: `"at\n~/a.go:1" in ~.`,
		`bad pa"ssword in "DSN=pa\"ssword"`:    `bad *** in "DSN=***"`,
		`GET https://u:p@example.org: 401`:     `GET https://***@example.org: 401`,
		`got GITHUB_TOKEN=abc from the shell`:  `got GITHUB_TOKEN=*** from the shell`,
		`no such user as hunter2`:              `no such user as ***`,
		`KeyError: 'x'; use NAME=CMD`:          `KeyError: 'x'; use NAME=CMD`,
	} {
		assert.Equal(t, want, Text(text, command...))
	}
}

func TestTokenIsKnownByItsPrefix(t *testing.T) {
	for _, prefix := range []string{"ghp_", "github_pat_", "glpat-", "sk-ant-", "sk_live_", "xoxb-", "hf_", "npm_", "AIza", "AKIA", "eyJ"} {
		token := prefix + strings.Repeat("A1", 16)
		assert.Equal(t, []string{"prog", Hidden, "--auth=" + Hidden}, Command([]string{"prog", token, "--auth=" + token}))
		assert.Equal(t, `refused "***".`, Text(`refused "`+token+`".`))
	}
}

func TestTextHidesAnInheritedSecretAndNoFolder(t *testing.T) {
	t.Setenv("SERVICE_TOKEN", "hunter2")
	t.Setenv("PWD", "/srv/project")
	assert.Equal(t, "bad *** in /srv/project", Text("bad hunter2 in /srv/project", "CARGO_INSTALL_ROOT=/srv/project"))
}
