package procs

import "os"

// OpenFiles lists the paths that the processes have open, as far as they can be read.
func OpenFiles(pids ...int) (paths []string) {
	for _, pid := range pids {
		fds, _ := dirNames(procPath(pid, "fd"))
		for _, fd := range fds {
			if path, err := os.Readlink(procPath(pid, "fd/"+fd)); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
