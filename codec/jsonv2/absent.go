//go:build !(go1.27 && goexperiment.jsonv2)

package jsonv2

import (
	"bytes"
	"errors"
)

// Available is whether the Go that built this program has encoding/json/v2.
const Available = false

var errAbsent = errors.New("the codec jsonv2 needs a build by Go 1.27 or later")

func marshal(any) ([]byte, error)           { return nil, errAbsent }
func marshalWrite(*bytes.Buffer, any) error { return errAbsent }
func unmarshal([]byte, any) error           { return errAbsent }
