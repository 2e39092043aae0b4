package handoff

import (
	"strings"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
)

func TestEnvelopeUsesAHandoffsOwnHeadingsOrWarns(t *testing.T) {
	const pending, assumed, discarded = "## Pending Decisions\n", "## Inherited Assumptions\n", "## Discarded Information\n"
	for name, c := range map[string]struct {
		handoff string
		want    []string
	}{
		"own headings": {
			"# Handoff\n## Open Questions\n- Which region?\n## Assumptions\n1. Cents\n## Dead ends\n* A lock\n## Relevant files\n- `pay.go`\n",
			[]string{"- `pay.go`", assumed + "- Cents", pending + "- Which region?", discarded + "- A lock", "!None", "!Warnings"},
		},
		"capitals and CRLF": {"\ufeff## OPEN QUESTIONS\r\n- Which region?\r\n", []string{pending + "- Which region?\n"}},
		"prose":             {"## Decisions\nAmounts are\nin cents.\n\nNo floats.\n", []string{assumed + "- Amounts are in cents.\n- No floats.\n"}},
		"bold":              {"## Done\n- Keys\n\n**Open questions**\n- Which region?\n", []string{pending + "- Which region?", "!Keys"}},
		"underlined":        {"Rejected decisions\n---\n- A lock\n", []string{discarded + "- A lock", "!Warnings"}},
		"a subheading":      {"## Decisions\n### Storage\n- Cents\n  and no floats\n", []string{assumed + "- Cents and no floats", "!Warnings"}},
		"the envelope's own": {
			pending + "- Which region?\n" + discarded + "- A lock\n", []string{pending + "- Which region?", discarded + "- A lock"},
		},
		"unknown": {
			"A remark.\n## Preguntas abiertas\n- ¿Qué región?\n## Answered questions\n- Cents\n## Empty\n",
			[]string{"## Warnings", `no heading, "Preguntas abiertas", "Answered questions" fits no section`, Path, "!Empty", "!Cents"},
		},
		"history":    {"## Done\n- Keys\n## Next\n- [ ] Test\n", []string{"!Keys", "!Warnings"}},
		"a secret":   {"## Questions\n- Is password=hunter2hunter2 right?\n", []string{pending + "- Is password=", "!hunter2"}},
		"unreadable": {strings.Repeat("x", maxFile+1), []string{"## Warnings", Path + " was not read"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRun(t)
			edit(t, s, Path, c.handoff)
			fixture.WantText(t, EnvelopeOf(t.Context(), s).Text(time.Time{}), c.want...)
		})
	}
}
