package reference

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The right reply with a user's own type is what encoding/json makes of it.
func TestFloorTakesWhatOtherCodecsRefuse(t *testing.T) {
	var hook json.Marshaler = json.RawMessage(`1`)
	ready, err := Floor{}.Ready(struct{ N *json.Marshaler }{&hook})
	require.NoError(t, err)
	got, err := Floor{}.Append(nil, ready)
	require.NoError(t, err)
	assert.Equal(t, `{"N":1}`, string(got))
}
