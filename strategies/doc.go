// Package strategies holds the tests that all four strategies share. The
// strategies themselves are in its subdirectories.
package strategies
