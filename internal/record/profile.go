package record

import "slices"

// Stages are the parts of a reply's CPU time, in the order in which they happen.
var Stages = []string{"check", "encode", "frame", "write", "gc", "other"}

// A Profile is the digest of one contender's CPU profile in one cell.
type Profile struct {
	Name    string             `json:"name"`   // as matrix.Name gives
	Stages  map[string]float64 `json:"stages"` // shares that sum to 1
	Samples int                `json:"samples"`
	// CPUNs is the CPU time a reply while the profile was taken, or 0 if that was not recorded.
	CPUNs float64           `json:"cpu_ns,omitempty"`
	Top   []Function        `json:"top"`
	Flame *Frame            `json:"flame,omitempty"`
	Files map[string]string `json:"files"` // kind (cpu, allocs, mutex, block) to file name
}

// A Function is a share of a profile: Flat in its own code, Cum with its callees.
type Function struct {
	Name string  `json:"name"`
	Flat float64 `json:"flat"`
	Cum  float64 `json:"cum"`
}

// A Frame is a node of a flame graph.
type Frame struct {
	Name     string   `json:"name"`
	Stage    string   `json:"stage,omitempty"`
	Samples  int      `json:"samples"` // its own and its children's
	Children []*Frame `json:"children,omitempty"`
}

// Callees returns f's children, less any null that a damaged file has among them.
func (f *Frame) Callees() []*Frame {
	return slices.DeleteFunc(slices.Clone(f.Children), func(child *Frame) bool { return child == nil })
}
