// Package property runs the tests' properties on the same cases every time.
package property

import (
	"flag"
	"os"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

const seedFlag = "rapid.seed"

var seed = sync.OnceValue(func() error {
	chosen := os.Getenv("RAPID_SEED") != ""
	flag.Visit(func(f *flag.Flag) { chosen = chosen || f.Name == seedFlag })
	if chosen {
		return nil
	}
	return flag.Set(seedFlag, "1")
})

// Check is rapid.Check with a fixed seed. -rapid.seed or RAPID_SEED picks another, and 0 a random one.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, holds) //nolint:forbidigo // the seed is set
}
