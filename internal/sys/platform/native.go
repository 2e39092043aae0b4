//go:build linux && !portable

package platform

const (
	Portable = false
	// BuildFlag makes `go build` select the same build as this one.
	BuildFlag = "-tags="
)
