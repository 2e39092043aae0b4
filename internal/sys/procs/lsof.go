package procs

import (
	"slices"
	"strconv"
	"strings"
)

// parseLsofPorts reads the output of `lsof -Fn` for listening sockets, and returns the sorted ports of each pid.
func parseLsofPorts(output string) map[int][]int {
	ports := map[int][]int{}
	var pid int
	for line := range strings.SplitSeq(output, "\n") {
		if number, isProcess := strings.CutPrefix(line, "p"); isProcess {
			pid, _ = strconv.Atoi(number) // Nobody asks for pid 0.
		} else if address, isName := strings.CutPrefix(line, "n"); isName {
			if port, err := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:]); err == nil {
				ports[pid] = slices.Compact(slices.Sorted(slices.Values(append(ports[pid], port))))
			}
		}
	}
	return ports
}
