// Package host tells what the program runs on and how it was built, and reads
// clocks and pins threads where the system allows.
package host

// AnyCPU stands in for a CPU's number where none can be chosen.
const AnyCPU = -1
