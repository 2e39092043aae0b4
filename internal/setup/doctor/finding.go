package doctor

import "fmt"

// Status is how a check came out.
type Status string

// The statuses. Only Failed makes the doctor fail.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	// Running tells of a slow step that has begun. It is in no report.
	Running Status = "running"
)

// Finding is the outcome of one check.
type Finding struct {
	// Agent is empty for a check of this machine.
	Agent  string `json:"agent,omitempty"`
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Output is the end of what a program printed before it failed.
	Output string `json:"output,omitempty"`
	// Fix says what to do.
	Fix string `json:"fix,omitempty"`
}

// Report is all that was found.
type Report struct {
	OK          bool      `json:"ok"`
	Interrupted bool      `json:"interrupted,omitempty"`
	Checks      []Finding `json:"checks"`
}

// check is a check's name.
type check string

func (c check) finding(status Status, format string, args ...any) Finding {
	return Finding{Check: string(c), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) withFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

func (f Finding) withOutput(output string) Finding {
	f.Output = output
	return f
}
