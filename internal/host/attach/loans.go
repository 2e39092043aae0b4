package attach

import (
	"os"
	"syscall"
)

// inheritedFDs are descriptors that the next child will inherit under the same numbers.
type inheritedFDs []int

// lend gives the number of a copy of fd, or 0 if there can be none.
func (l *inheritedFDs) lend(fd int) int {
	lent, err := syscall.Dup(fd)
	if err != nil {
		return 0
	}
	*l = append(*l, lent)
	return lent
}

func (l inheritedFDs) close() {
	for _, fd := range l {
		_ = syscall.Close(fd)
	}
}

// inherited takes a loan, which no child then gets. It is nil for 0.
func inherited(fd int) *os.File {
	if fd == 0 {
		return nil
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}
