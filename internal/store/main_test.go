package store

import (
	"os"
	"testing"
)

// Pruning must not reach the builds of whoever runs the tests.
func TestMain(m *testing.M) {
	if os.Setenv("XDG_DATA_HOME", os.DevNull) != nil {
		os.Exit(1)
	}
	os.Exit(m.Run())
}
