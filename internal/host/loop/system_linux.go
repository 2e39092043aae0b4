package loop

import "golang.org/x/sys/unix"

const clockThroughSleep = unix.CLOCK_BOOTTIME

// caffeinate is empty, because reanchor does not keep a Linux machine awake.
const caffeinate = ""
