// Package strategies holds the tests that the four strategies share. The
// strategies themselves are in its subdirectories.
package strategies
