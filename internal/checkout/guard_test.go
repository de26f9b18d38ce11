package checkout

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASideMayRunOnlyItsOwnCode(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs Python")
	}
	root := newRepository(t)
	here, outside := filepath.Join(root, "module"), filepath.Dir(root)
	write(t, "subject.py", "")
	write(t, ".gitignore", "/tools\n")
	write(t, "tools/subject", "#!/bin/sh\n")
	require.NoError(t, os.Chmod("tools/subject", 0o777))
	commit(t, ".")
	require.NoError(t, os.Symlink(here, filepath.Join(outside, "alias")))
	require.NoError(t, exec.Command("python3", "-m", "venv", "--without-pip", filepath.Join(outside, "venv")).Run())
	sites, err := filepath.Glob(filepath.Join(outside, "venv", "lib", "*", "site-packages"))
	require.NoError(t, err)
	t.Setenv("HERE", here)
	t.Setenv("OUTSIDE", outside)
	t.Setenv("SITE", sites[0])

	const python = "$OUTSIDE/venv/bin/python subject.py"
	for name, test := range map[string]struct{ command, setup, variable, value, want string }{
		"sound":             {command: python},
		"sound, in a shell": {command: "sh -c 'exec cat subject.py'", setup: "ln -s \"$PWD/subject.py\" link", variable: "PYTHONPATH", value: "src:$OUTSIDE"},
		"path":              {command: "cat '$HERE/subject.py'", want: "a path in its command"},
		"path in a flag":    {command: "node '--import=$HERE/hook.js' subject.js", want: "a path in its command"},
		"path in a shell":   {command: `sh -c 'exec cat "$HERE/subject.py"'`, want: "a path in its command"},
		"path by a link":    {command: "cat $OUTSIDE/alias/subject.py", want: "a path in its command"},
		"path upwards":      {command: "../../build/subject", want: "leads out of the repository"},
		"path in a script":  {command: "sh run.sh", setup: `echo "exec cat '$HERE/subject.py'" > run.sh`, want: "subject.py"},
		"PYTHONPATH":        {command: python, variable: "PYTHONPATH", value: "/usr/lib:$HERE", want: "PYTHONPATH"},
		"PATH":              {command: "subject", variable: "PATH", value: "$HERE/tools:$PATH", want: "the program subject"},
		"PATH, set up":      {command: "subject", setup: "mkdir tools; cp /bin/sh tools/subject", variable: "PATH", value: "$HERE/tools:$PATH"},
		"npm link":          {command: "node subject.js", setup: `ln -s "$HERE" sdk`, want: "the link module/sdk"},
		"replace":           {command: "go run .", setup: `echo "replace a => \"$HERE\"" >> go.mod`, want: "module/go.mod"},
		"shared program":    {command: "$OUTSIDE/built", setup: `sleep 0.1; cp /bin/sh "$OUTSIDE/built"`, want: "all sides would share"},
		"editable":          {command: python, setup: `echo "$HERE" > "$SITE/sdk.pth"`, want: "the working tree's code"},
		"installed by the other side": {
			command: python, want: "the code of the working tree",
			setup: `mkdir -p "$SITE/sdk-1.dist-info"; echo "{\"url\": \"file://$PWD\"}" > "$SITE/sdk-1.dist-info/direct_url.json"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, os.RemoveAll(sites[0]))
			require.NoError(t, os.Mkdir(sites[0], 0o777))
			if test.variable != "" {
				t.Setenv(test.variable, os.ExpandEnv(test.value))
			}
			words, err := shellquote.Split(os.ExpandEnv(test.command))
			require.NoError(t, err)
			set := copies(t, "HEAD")
			require.NoError(t, set.Setup(t.Context(), test.setup))
			if err := set.CheckCommand(t.Context(), words); test.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.want)
			}
		})
	}
}

func TestAnAbsoluteReplaceIsRefused(t *testing.T) {
	root := newRepository(t)
	write(t, "../lib/go.mod", "module example.com/lib\n")
	write(t, "../lib/lib.go", "package lib\n")
	write(t, "go.mod", "module example.com/m\ngo 1.26\nrequire example.com/lib v0.0.0\nreplace example.com/lib => \""+filepath.Join(root, "lib")+"\"\n")
	write(t, "cmd/main.go", "package main\nimport _ \"example.com/lib\"\nfunc main() {}\n")
	commit(t, "..")

	_, err := copies(t, "HEAD").Trees[0].Build(t.Context(), "./cmd")
	assert.ErrorContains(t, err, "would run the working tree's code (lib)")
}
