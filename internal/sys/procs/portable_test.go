//go:build !linux || portable

package procs

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseLsofPorts(t *testing.T) {
	const output = "p501\nf20\nn*:8080\nf21\nn[::1]:8080\nf22\nn127.0.0.1:443\np502\nf3\nn*:*\np503\nf4\nn[fe80::1%lo0]:3000\n"
	if diff := cmp.Diff(map[int][]int{501: {443, 8080}, 503: {3000}}, parseLsofPorts(output)); diff != "" {
		t.Error(diff)
	}
}
