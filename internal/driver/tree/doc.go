// Package tree starts a process so that neither it nor its children outlive their use,
// as far as the OS allows.
package tree
