package loop

import "golang.org/x/sys/unix"

const clockThroughSleep = unix.CLOCK_BOOTTIME
