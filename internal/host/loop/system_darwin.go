package loop

import "golang.org/x/sys/unix"

const clockThroughSleep = unix.CLOCK_MONOTONIC

const caffeinate = "/usr/bin/caffeinate"
