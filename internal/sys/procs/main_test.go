package procs_test

import (
	"testing"

	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/procs"
)

func TestMain(m *testing.M) {
	for _, adapter := range registry.All() {
		procs.RealSignatures = append(procs.RealSignatures, adapter.ProcessSignature())
	}
	m.Run()
}
