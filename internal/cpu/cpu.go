// Package cpu reads CPU clocks and pins threads, where the system allows.
package cpu

// Any stands in for a CPU's number where none can be chosen.
const Any = -1
