package self

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

// keptPath is the path of the copy that this process holds.
var keptPath atomic.Pointer[string]

// Path is what starts this build of the program: its copy after Keep, or else its own file.
func Path() (string, error) {
	if path := keptPath.Load(); path != nil {
		if _, err := os.Stat(*path); err == nil {
			return *path, nil
		}
	}
	return os.Executable()
}

// Build tells this build from others, by the size and time that its copy has too.
func Build() string { return build() }

// build is asked once, since a later look could find another file in our place.
var build = sync.OnceValue(func() string {
	info, err := os.Stat(executablePath())
	if err != nil {
		return "unknown"
	}
	return buildID(info)
})

func buildID(info os.FileInfo) string {
	return fmt.Sprintf("%x.%x", info.Size(), info.ModTime().UnixNano())
}

// executablePath is the file that this process runs. Linux still has it when its name is gone.
func executablePath() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable() // Whoever opens it finds out.
	return path
}
