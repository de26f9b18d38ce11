package main

import (
	"testing"

	"github.com/acp-bench/acp-bench/conformance/conformancetest"
)

func TestSuite(t *testing.T) { conformancetest.Run(t, hybrid{}) }
