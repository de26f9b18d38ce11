package measure

import (
	"encoding/json"
	"errors"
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
