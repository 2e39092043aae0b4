package policy

import (
	"cmp"
	"time"

	"reanchor/internal/host/notify"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// personTime is how long a person who should be there has to answer before they are notified.
const personTime = 30 * time.Second

// dialog is a question on the screen that only a person can answer.
type dialog struct {
	opened protocol.Event
	// seen is when it was first looked at.
	seen     time.Duration
	reported bool
}

func (d *dialog) open() bool { return d.opened.Kind != "" }

// apply closes a dialog at the next sign of life from its context, since no agent reports the answer.
func (d *dialog) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.DialogOpened:
		if !d.open() {
			*d = dialog{opened: e}
		}
	case protocol.CommandEnded, protocol.FileEdited, protocol.Answered, protocol.Planned, protocol.Measured, protocol.SubagentEnded, protocol.TurnEnded:
		if e.Subagent == d.opened.Subagent && e.Time.After(d.opened.Time) {
			*d = dialog{}
		}
	case protocol.Prompted, protocol.TurnInterrupted:
		if e.Time.After(d.opened.Time) {
			*d = dialog{}
		}
	}
}

// mindDialog tells of a dialog, and declines one that blocks an unattended run. It never accepts.
func (w *State) mindDialog(look Observation) Decision {
	d := &w.dialog
	if !d.open() {
		return Decision{}
	}
	d.seen = cmp.Or(d.seen, look.Awake)
	waited, what := look.Awake-d.seen, text.Short(cmp.Or(d.opened.Text, d.opened.Name), maxCause)
	reports := !d.reported && (w.unattended() || waited >= personTime)
	declines := d.reported && w.unattended() && w.DialogWait > 0 && waited >= time.Duration(w.DialogWait)
	switch {
	case !reports && !declines:
		return Decision{}
	case len(w.open) > 0 && look.Work().Newest.After(d.opened.Time):
		*d = dialog{} // The person said yes, and the command is running.
		return Decision{}
	case reports:
		d.reported = true
		return Decision{}.telling(notify.WaitingForApproval, "the agent asks: "+what)
	}
	*d, w.stall.stirred = dialog{}, look.Awake
	if w.failure == nil {
		w.escaped = "Nobody is there to answer, so reanchor declined the dialog and noted it for the user. Do not ask again or work around it. Go on with what you can do without it."
	}
	return Decision{Op: Escape}.recording(intervened(protocol.Dialog, protocol.Decline, what))
}
