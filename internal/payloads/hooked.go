package payloads

import "encoding/json"

// hookedList holds a list of sessions as coder/acp-go-sdk does: in a type that
// encodes itself by calling encoding/json again, and with _meta left as raw JSON.
type hookedList struct {
	Sessions []hookedSession `json:"sessions"`
}

type hookedSession struct {
	SessionID             string                     `json:"sessionId"`
	Cwd                   string                     `json:"cwd"`
	AdditionalDirectories []string                   `json:"additionalDirectories,omitempty"`
	Title                 *string                    `json:"title,omitempty"`
	UpdatedAt             *string                    `json:"updatedAt,omitempty"`
	Meta                  map[string]json.RawMessage `json:"_meta,omitempty"`
}

// MarshalJSON writes no sessions as an empty array, which is what such hooks are for.
func (l hookedList) MarshalJSON() ([]byte, error) {
	type fields hookedList
	if l.Sessions == nil {
		l.Sessions = []hookedSession{}
	}
	return json.Marshal(fields(l))
}
