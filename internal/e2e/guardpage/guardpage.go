//go:build unix

// Package guardpage gives tests of assembly memory that cannot be overrun unseen.
package guardpage

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Map returns at least n bytes between two pages that fault on any access.
// They last until the test ends.
func Map(tb testing.TB, n int) []byte {
	tb.Helper()
	page := os.Getpagesize()
	end := page + (n+page-1)/page*page
	all, err := unix.Mmap(-1, 0, end+page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = unix.Munmap(all) })
	if err := unix.Mprotect(all[page:end], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		tb.Fatal(err)
	}
	return all[page:end:end]
}

// Ends returns the first n bytes of memory and the last, each with no spare capacity.
func Ends(memory []byte, n int) [2][]byte {
	return [2][]byte{memory[:n:n], memory[len(memory)-n:]}
}
