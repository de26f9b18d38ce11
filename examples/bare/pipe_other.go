//go:build !linux

package main

import "os"

// growPipe does nothing: only Linux lets a writer resize its pipe.
func growPipe(*os.File) {}
