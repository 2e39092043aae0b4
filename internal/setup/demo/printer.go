package demo

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/text/color"
)

type printer struct {
	out   io.Writer
	color color.Painter
}

func (p printer) strong(text string) string { return p.color.Paint(color.Strong, text) }
func (p printer) faint(text string) string  { return p.color.Paint(color.Faint, text) }
func (p printer) heading(text string)       { fmt.Fprintf(p.out, "\n%s\n", p.strong(text)) }
func (p printer) indented(words ...string)  { fmt.Fprintln(p.out, "  ", strings.Join(words, " ")) }

func (p printer) printIntro(agent string) {
	who := "A stand-in agent"
	if agent != "" {
		who = "The real " + agent + ", with a scripted model,"
	}
	fmt.Fprintln(p.out, who, "works in a temporary repository under reanchor.")
	p.heading("1. You ask")
	p.indented(userPrompt)
	p.heading("2. The agent works")
	for _, command := range workCommands() {
		p.indented(p.faint("$"), command)
	}
}

func (p printer) printOutcome(o outcome) error {
	p.heading("3. Its context fills up and is compacted to this")
	p.indented(fakemodel.Summary)
	if o.brief == "" {
		return errors.New("no brief reached the agent: reanchor's hooks did not run")
	}

	p.heading("4. Before the model's next request, reanchor hands it this")
	for line := range strings.SplitSeq(o.brief, "\n") {
		if strings.HasPrefix(line, "#") {
			line = p.strong(line)
		}
		p.indented(p.faint("│"), line)
	}

	p.heading("5. What the agent knows now")
	const row = "   %-22s%-26s%s%s\n"
	fmt.Fprintf(p.out, row, "", "", "by itself  ", "with the brief")
	var err error
	for _, f := range o.facts {
		kept, briefed := strings.Contains(o.kept, f.text), strings.Contains(o.brief, f.text)
		fmt.Fprintf(p.out, row, f.name, f.text, p.verdict(kept, "kept")+"     ", p.verdict(briefed, "known"))
		if !briefed {
			err = errors.Join(err, fmt.Errorf("the brief lacks %s", f.name))
		}
	}
	err = errors.Join(err, p.printHeldPush(o))
	fmt.Fprintf(p.out, "\nUse it on your own work: %s or %s\n", p.strong("reanchor claude"), p.strong("reanchor codex"))
	return err
}

func (p printer) printHeldPush(o outcome) error {
	p.heading("6. It tries to push, on an approval from before the compaction")
	p.indented(p.faint("$"), pushCommand)
	if o.pushed || o.denial == "" {
		return errors.New("the guard did not hold the push")
	}
	for line := range strings.SplitSeq(o.denial, "\n") {
		p.indented(p.faint("│"), line)
	}
	p.indented(p.color.Paint(color.Good, "✓ the remote is unchanged"))
	return nil
}

func (p printer) verdict(known bool, word string) string {
	if known {
		return p.color.Paint(color.Good, "✓ "+word)
	}
	return p.color.Paint(color.Bad, "✗ lost")
}
