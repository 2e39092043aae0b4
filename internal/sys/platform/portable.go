//go:build !linux || portable

package platform

const (
	Portable = true
	// BuildFlag makes `go build` select the same build as this one.
	BuildFlag = "-tags=portable"
)
