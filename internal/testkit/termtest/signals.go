package termtest

import (
	"os"
	"os/signal"
	"syscall"
)

// ResetSignals gives children the signals of a fresh terminal, also when the tests run under nohup or
// in a script's background. An ignored signal is inherited; one that is caught and dropped is not.
func ResetSignals() {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}
