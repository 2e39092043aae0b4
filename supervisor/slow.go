package supervisor

import (
	"context"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

// noticeable is how long a wait may last before the person is told what it is for.
const noticeable = 2 * time.Second

// AnnounceWait tells the person what is awaited and until when, unless done is called soon.
// No agent may have the screen meanwhile.
func AnnounceWait(ctx context.Context, what string, limit time.Duration) (done func()) {
	end, bounded := ctx.Deadline()
	if own := time.Now().Add(limit); limit > 0 && (!bounded || own.Before(end)) {
		end, bounded = own, true
	}
	if bounded {
		what += ", until " + end.Format(time.TimeOnly) + " at the latest"
	}
	said := make(chan struct{})
	timer := time.AfterFunc(noticeable, func() {
		defer close(said)
		Warnf("waiting for %s", what)
	})
	return func() {
		if !timer.Stop() {
			<-said
		}
	}
}

// announceCheck is awaiting for --verify or --until.
func announceCheck(ctx context.Context, subject probe.Run, command string) (done func()) {
	return AnnounceWait(ctx, "`"+text.Short(redact.Line(command), 80)+"`", time.Duration(subject.Config.VerifyTimeout))
}
