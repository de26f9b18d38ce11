//go:build go1.27 && goexperiment.jsonv2

package jsonv2

import (
	"bytes"
	v1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// Available is whether the Go that built this program has encoding/json/v2.
const Available = true

var (
	encoding = json.JoinOptions(v1.DefaultOptionsV1(), json.Deterministic(false), jsontext.EscapeForHTML(false))
	decoding = json.JoinOptions(v1.DefaultOptionsV1(), v1.ReportErrorsWithLegacySemantics(false))
)

func marshal(v any) ([]byte, error)               { return json.Marshal(v, encoding) }
func marshalWrite(buf *bytes.Buffer, v any) error { return json.MarshalWrite(buf, v, encoding) }
func unmarshal(data []byte, v any) error          { return json.Unmarshal(data, v, decoding) }
