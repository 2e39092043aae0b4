package brief

import (
	"fmt"
	"slices"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
)

func errorsSection(f Facts) part {
	shares := []share{{listOf("Check results, and whether they are still current:", text.Map(f.Checks, checkLine)), 2}}
	for _, check := range f.Checks {
		if check.SincePass != nil {
			shares = append(shares, share{sincePassPart(check, f.restoreCommand()), 2})
		}
	}
	for _, failure := range slices.Backward(f.Failures) {
		label := fmt.Sprintf("Failed %s ago %s, and has not passed since:", text.Age(f.Time.Sub(failure.Time)), evidenceText(failure))
		shares = append(shares, share{quote(label, "$ "+shortCommand(failure.CheckText())+"\n"+failure.Output), 3})
	}
	return section("Errors and checks", shares...)
}

func sincePassPart(c probe.CheckStatus, restoreCommand string) part {
	since := c.SincePass
	lines := append([]string{"$ " + shortCommand(c.CheckText())}, since.Files...)
	if since.Unnamed > 0 {
		lines = append(lines, text.Count(since.Unnamed, "untracked file")+" of the user's")
	}
	if len(lines) == 1 {
		return listOf("This check passed earlier, and no file that git shows has changed since:", lines)
	}
	return listOf(fmt.Sprintf("Changed since this check last passed; `%s %d --diff` shows how to undo it:", restoreCommand, since.Checkpoint), lines)
}

func checkLine(c probe.CheckStatus) string {
	command := ": " + shortCommand(c.CheckText())
	if c.PassedSince != "" {
		return "failed " + evidenceText(c.Command) + ", before `" + shortCommand(c.PassedSince) + "` passed" + command
	}
	if !c.Passed() {
		return "failed " + evidenceText(c.Command) + command
	}
	verdict := "passed"
	if c.Result != "" {
		verdict += " " + evidenceText(c.Command)
	}
	return verdict + map[probe.Freshness]string{
		probe.Current: ", current (no edit since)",
		probe.Stale:   ", but stale (files changed since)",
		probe.Unknown: ", freshness unknown",
	}[c.Freshness] + command
}

func evidenceText(c state.Command) string {
	if c.Result != "" {
		return "(" + c.Evidence() + ")"
	}
	return "with " + c.Evidence()
}
