package conformance_test

import (
	"context"
	"fmt"
	"log"

	"github.com/acp-bench/acp-bench/conformance"
)

func ExampleCheck() {
	subject := conformance.Subject{Name: "mine", Command: []string{"python3", "subject.py"}, Outside: true}
	findings, err := conformance.Check(context.Background(), subject, "stdio")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		if f.Required && f.Status == conformance.Fail {
			fmt.Printf("%s: %s\n%s\n", f.Case, f.Why, f.Detail)
		}
	}
}
