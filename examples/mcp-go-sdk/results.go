package main

import (
	"bytes"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK has no types for ACP, so these are custom results, made as its docs say.

type fileResult struct {
	mcp.ResultBase
	Content string `json:"content"`
}

type terminalResult struct {
	mcp.ResultBase
	Output     string `json:"output"`
	Truncated  bool   `json:"truncated"`
	ExitStatus object `json:"exitStatus,omitzero"`
}

type listResult struct {
	mcp.ResultBase
	Sessions []struct {
		SessionID             string   `json:"sessionId"`
		Cwd                   string   `json:"cwd"`
		AdditionalDirectories []string `json:"additionalDirectories,omitzero"`
		Title                 *string  `json:"title,omitzero"`
		UpdatedAt             *string  `json:"updatedAt,omitzero"`
		Meta                  mcp.Meta `json:"_meta,omitzero"`
	} `json:"sessions"`
	NextCursor *string `json:"nextCursor,omitzero"`
}

// untyped adapts any other value, since a result must be a struct. The SDK's
// encoder reads a hook's output again, so it costs a pass that the others do not.
type untyped struct {
	mcp.ResultBase
	value any
}

func (u *untyped) MarshalJSON() ([]byte, error) { return json.Marshal(u.value) }

func decode(method string, data []byte) (mcp.Result, error) {
	result := map[string]mcp.Result{
		"fs/read_text_file": new(fileResult),
		"terminal/output":   new(terminalResult),
		"session/list":      new(listResult),
	}[method]
	if result != nil {
		return result, json.Unmarshal(data, result)
	}
	var value any
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err := d.Decode(&value)
	return &untyped{value: narrow(value)}, err
}

// narrow turns each json.Number into an int64 or, failing that, a float64.
func narrow(value any) any {
	if members, ok := value.(object); ok {
		for name, member := range members {
			members[name] = narrow(member)
		}
	} else if items, ok := value.([]any); ok {
		for i, item := range items {
			items[i] = narrow(item)
		}
	} else if number, ok := value.(json.Number); ok {
		var err error
		if value, err = number.Int64(); err != nil {
			value, _ = number.Float64()
		}
	}
	return value
}
