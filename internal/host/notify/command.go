package notify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"reanchor/internal/sys/subprocess"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

func toCommand(ctx context.Context, command, dir string, body []byte) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = "/"
	}
	result := subprocess.Task{Command: command, Dir: dir, Input: string(body) + "\n", Limit: limit}.Run(ctx)
	if result.Exit == 0 {
		return nil
	}
	name := text.Short(discreet(command), 80)
	if ctx.Err() != nil {
		return fmt.Errorf("the notifier `%s` did not finish in time, and was ended", name)
	}
	failure := fmt.Sprintf("the notifier `%s` failed with exit %d: %s", name, result.Exit, text.Short(discreet(result.Output), 300))
	return errors.New(strings.TrimSuffix(failure, ": "))
}

// discreet also cuts each URL down to its host, since the command is often curl with a webhook.
func discreet(s string) string {
	address := regexp.MustCompile(`(?i)(https?://)(?:[^\s/]*@)?([^\s/?#'"]*)[^\s'"]*`)
	return redact.Line(redact.Text(address.ReplaceAllString(strings.TrimSpace(s), "$1$2")))
}
