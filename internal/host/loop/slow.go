package loop

import (
	"context"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

// announceCheck is awaiting for --verify or --until.
func announceCheck(ctx context.Context, subject probe.Run, command string) (done func()) {
	return host.AnnounceWait(ctx, "`"+text.Short(redact.Line(command), 80)+"`", time.Duration(subject.Config.VerifyTimeout))
}
