// Package acp holds the types and methods of stable Agent Client Protocol v1.
//
// No type has an encoding method, so every codec encodes them by its own means.
// An optional member is absent if its field is nil or, for a closed enum, empty.
//
// A union is a sealed interface. Its variants are plain structs with no tag to
// get wrong: an As method adds it, and Variant takes it off for a type switch.
//
//	block := acp.TextContent{Text: "hello"}.AsContentBlock()
//	text, ok := block.Variant().(acp.TextContent)
//
// [Agent] and [Client] serve the two sides of a connection; [AgentConn] and
// [ClientConn] call them.
package acp

//go:generate go run ../internal/gen

// Version is the version of the protocol that this package describes.
const Version ProtocolVersion = 1
