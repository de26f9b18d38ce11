package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Std returns the codec of encoding/json.
func Std() Codec { return std{} }

type std struct{}

func (std) Name() string                       { return "std" }
func (std) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

func (std) Append(dst []byte, v any) (out []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			out, err = dst, fmt.Errorf("a hook panicked with a %T", p)
		}
	}()
	w := bytes.NewBuffer(dst)
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return dst, err
	}
	return w.Bytes()[:w.Len()-1], nil
}
