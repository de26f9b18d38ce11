package conformancetest_test

import (
	"testing"

	"github.com/acp-bench/acp-bench/conformance/conformancetest"
	"github.com/acp-bench/acp-bench/strategies/gate"
)

func ExampleRun() {
	// In a test file, this is func TestSuite(t *testing.T).
	_ = func(t *testing.T) {
		conformancetest.Run(t, gate.Strategy{})
	}
}
