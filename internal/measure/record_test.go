package measure

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/record"
)

func TestFaultOnRecordedTrafficIsShownAndNotSaved(t *testing.T) {
	for cause, kept := range map[string]string{
		"wrong reply: result.SECRET: missing":  "wrong reply (",
		`it exited; its stderr ends "SECRET"`:  "it exited (",
		"_bench/load: Invalid params (SECRET)": "_bench/load (",
	} {
		run, e := new(record.Run), new(Subject)
		e.Fail(&Task{Recorded: true}, errors.New(cause))
		new(Plan).addSubject(run, e)
		saved, err := json.Marshal(run)
		require.NoError(t, err)
		assert.NotContains(t, string(saved), "SECRET")
		assert.Contains(t, run.Excluded[0].Reason, kept)
		assert.Contains(t, run.Warnings[0], cause)
	}
}

func TestProjectCommit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	root := t.TempDir()
	t.Chdir(root)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(root))
	git := func(args string) string {
		out, err := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.com "+args)...).Output()
		require.NoError(t, err, args)
		return strings.TrimSpace(string(out))
	}
	write := func(file, text string) {
		file = filepath.Join(root, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o777))
		require.NoError(t, os.WriteFile(file, []byte(text), 0o666))
	}
	assert.Zero(t, projectCommit(t.Context()), "outside a repository")

	write("src/subject.py", "1")
	git("init")
	git("add .")
	git("commit --no-gpg-sign -m first")
	clean := record.Commit{Hash: git("rev-parse HEAD")}
	dirty := record.Commit{Hash: clean.Hash, Dirty: true}
	t.Chdir("src")
	for _, file := range []string{record.RunFile, record.BenchFile, record.ProfilesFile} {
		write(filepath.Join("ranking", file), "")
	}
	assert.Equal(t, clean, projectCommit(t.Context()), "an earlier run is no change")

	write("src/subject.py", "2")
	assert.Equal(t, dirty, projectCommit(t.Context()))
	git("checkout .")
	write("new.py", "")
	assert.Equal(t, dirty, projectCommit(t.Context()))
}
