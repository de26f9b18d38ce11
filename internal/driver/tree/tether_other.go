//go:build unix && !linux

package tree

// Only Linux lets a process group be tied to the driver's life, or its strays be found.

func tether(int) (release func()) { return func() {} }

func killMarked(string) {}
