// Package acp holds the types and methods of stable Agent Client Protocol v1.
//
// No type has an encoding method, so every codec encodes them by its own means.
// An optional member is absent if its field is nil or, for a closed enum, empty.
// A member that null clears has one more pointer: nil keeps the old value, and a
// pointer to nil clears it. Decoding drops unknown members, and fills in no defaults.
//
// A union is a sealed interface. Its variants are plain structs with no tag to
// get wrong: an As method adds it, and Variant takes it off for a type switch.
//
//	block := acp.TextContent{Text: "hello"}.AsContentBlock()
//	text, ok := block.Variant().(acp.TextContent)
//
// A union of scalars is a named any, and [CreateElicitationResponse] is one struct.
// Any codec can decode a struct that holds a union; for a union alone, use [Unmarshal].
//
// The schema marks members in which a fault should not cost the whole message: an
// invalid value, or null, reads as absent, or invalid items are dropped. The mark
// nearest to the fault applies, and only to what is received. A plain
// [peer.Conn.Call] honours the marks only if the result's type holds a union.
// An incoming result may lack a required scalar, which then reads as zero.
//
// [Agent] and [Client] serve the two sides of a connection; [AgentConn] and
// [ClientConn] call them.
package acp

//go:generate go run ../internal/gen

// Version is the version of the protocol that this package describes.
const Version ProtocolVersion = 1
