//go:build !amd64 || purego

package jsonscan

func skipString(data []byte, i int) int { return skipText(data, i+1) }
