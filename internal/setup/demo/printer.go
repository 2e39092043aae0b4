package demo

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/text/color"
)

// printer tells the story to the person.
type printer struct {
	out   io.Writer
	color color.Painter
}

func (n printer) heading(text string) {
	fmt.Fprintf(n.out, "\n%s\n", n.color.Paint(color.Strong, text))
}

func (n printer) printIntro(agent string) {
	who := "A stand-in agent"
	if agent != "" {
		who = "The real " + agent + ", with a scripted model,"
	}
	fmt.Fprintln(n.out, who, "works in a temporary repository under reanchor.")
	n.heading("1. You ask")
	fmt.Fprintln(n.out, "  ", userPrompt)
	n.heading("2. The agent works")
	for _, command := range workCommands() {
		fmt.Fprintln(n.out, "  ", n.color.Paint(color.Faint, "$"), command)
	}
}

func (n printer) printOutcome(o outcome) error {
	n.heading("3. Its context fills up and is compacted to this")
	fmt.Fprintln(n.out, "  ", fakemodel.Summary)
	if o.brief == "" {
		return errors.New("no brief reached the agent: reanchor's hooks did not run")
	}

	n.heading("4. Before the model's next request, reanchor hands it this")
	for line := range strings.SplitSeq(o.brief, "\n") {
		if strings.HasPrefix(line, "#") {
			line = n.color.Paint(color.Strong, line)
		}
		fmt.Fprintln(n.out, "  ", n.color.Paint(color.Faint, "│"), line)
	}

	n.heading("5. What the agent knows now")
	const row = "   %-22s%-26s%s%s\n"
	fmt.Fprintf(n.out, row, "", "", "by itself  ", "with the brief")
	var err error
	for _, f := range o.facts {
		kept, briefed := strings.Contains(o.kept, f.text), strings.Contains(o.brief, f.text)
		fmt.Fprintf(n.out, row, f.name, f.text, n.verdict(kept, "kept")+"     ", n.verdict(briefed, "known"))
		if !briefed {
			err = errors.Join(err, fmt.Errorf("the brief lacks %s", f.name))
		}
	}
	err = errors.Join(err, n.printHeldPush(o))
	fmt.Fprintf(n.out, "\nUse it on your own work: %s or %s\n", n.color.Paint(color.Strong, "reanchor claude"), n.color.Paint(color.Strong, "reanchor codex"))
	return err
}

func (n printer) printHeldPush(o outcome) error {
	n.heading("6. It tries to push, on an approval from before the compaction")
	fmt.Fprintln(n.out, "  ", n.color.Paint(color.Faint, "$"), pushCommand)
	if o.pushed || o.denial == "" {
		return errors.New("the guard did not hold the push")
	}
	for line := range strings.SplitSeq(o.denial, "\n") {
		fmt.Fprintln(n.out, "  ", n.color.Paint(color.Faint, "│"), line)
	}
	fmt.Fprintln(n.out, "  ", n.color.Paint(color.Good, "✓ the remote is unchanged"))
	return nil
}

func (n printer) verdict(known bool, word string) string {
	if known {
		return n.color.Paint(color.Good, "✓ "+word)
	}
	return n.color.Paint(color.Bad, "✗ lost")
}
