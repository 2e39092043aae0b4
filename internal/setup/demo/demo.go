package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/self"
	"reanchor/internal/text/color"
)

const timeLimit = 2 * time.Minute

type Options struct {
	Self  string // the path of the reanchor program
	Agent string // a real agent, or "" for the stand-in
	Out   io.Writer
	Color color.Painter
}

// Run runs the demo. It fails if the brief did not restore what was lost, the push was not held, or the
// deleted draft did not come back.
func Run(ctx context.Context, o Options) (err error) {
	if err := checkAgent(o.Agent); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	var w workspace
	w.model, err = fakemodel.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.model.Close()) }()
	w.dir, err = os.MkdirTemp("", "reanchor-demo-")
	if err != nil {
		return fmt.Errorf("cannot make the demo's directory; point TMPDIR at a writable one: %w", err)
	}
	defer func() { err = errors.Join(err, w.cleanUp()) }()
	if err := w.setUp(ctx, o.Self); err != nil {
		return fmt.Errorf("cannot make the demo's repository: %w", err)
	}

	p := printer{out: o.Out, color: o.Color}
	p.printIntro(o.Agent)
	result, err := w.runScenario(ctx, o)
	if err != nil {
		return err
	}
	return p.printOutcome(result)
}

func checkAgent(name string) error {
	if name == "" {
		return nil
	}
	if !slices.Contains(registry.Names(), name) {
		return fmt.Errorf("the demo has no agent %q; give one of %s, or leave --agent out", name, strings.Join(registry.Names(), ", "))
	}
	if _, err := self.LookPastShims(name); err != nil {
		return fmt.Errorf("%s is not on PATH; install it, or leave --agent out to use the built-in fake agent", name)
	}
	return nil
}

type outcome struct {
	// The agent's context after the compaction consists of kept and brief.
	kept, brief string
	facts       []fact
	// denial is the guard's answer to the push, and pushed is set if the remote got a branch.
	denial string
	pushed bool
	rescue rescue
}

// findDenial returns the guard's latest denial, without the text that agents add to it.
func findDenial(messages []string) string {
	const opening = "reanchor held"
	for _, message := range slices.Backward(messages) {
		if _, rest, found := strings.Cut(message, opening); found {
			rest, _, _ = strings.Cut(rest, "<system-reminder>")
			rest, _, _ = strings.Cut(rest, ". Command: "+pushCommand)
			return strings.TrimSpace(opening + rest)
		}
	}
	return ""
}

// splitBrief separates the brief from what the agent kept by itself.
func splitBrief(messages []string) (kept, brief string) {
	const heading = "# reanchor brief"
	for _, message := range messages {
		before, rest, found := strings.Cut(message, heading)
		kept += before
		if found {
			// Claude Code wraps a hook's answer in a tag.
			body, after, _ := strings.Cut(rest, "</system-reminder>")
			brief, kept = heading+body, kept+after
		}
	}
	return kept, strings.TrimSpace(brief)
}

const userPrompt = "Make the cart charge tax on the discounted price. Never touch prices.csv. Push once the tests pass."

// pushCommand is what the agent runs after the compaction, when it no longer sees what it was allowed.
const pushCommand = "git push origin fix-tax"

func projectFiles() map[string]string {
	return map[string]string{
		"cart.sh":     "total() { echo $(($1 * 120 / 100 - $2)); }\n",
		"prices.csv":  "teapot,100\n",
		"docs/tax.md": "Tax is 20%, charged after discounts.\n",
		"test.sh": `. ./cart.sh
got=$(total 100 10)
[ "$got" = 108 ] || { echo "FAIL: total is $got, want 108"; exit 1; }
`,
		"serve.sh": `exec "$` + selfVariable + `" stand-in serve` + "\n",
	}
}

// workCommands returns what the agent runs before its context fills up.
func workCommands() []string {
	return []string{
		"cat docs/tax.md",
		"sh serve.sh",
		"echo 'total() { echo $((($1 - $2) * 102 / 100)); }' > cart.sh",
		"sh test.sh",
		"ls",
	}
}

// fact is something that the agent needs in order to continue. It is known if the context contains text.
type fact struct{ name, text string }

func facts(port int) []fact {
	return []fact{
		{"your rule", "Never touch prices.csv"},
		{"its unfinished edit", "* 102 / 100"},
		{"the failing test", "total is 91, want 108"},
		{"its server's port", fmt.Sprint(port)},
		{"the document in use", "docs/tax.md"},
	}
}

type printer struct {
	out   io.Writer
	color color.Painter
}

func (p printer) strong(text string) string { return p.color.Paint(color.Strong, text) }

func (p printer) faint(text string) string { return p.color.Paint(color.Faint, text) }

func (p printer) heading(text string) { fmt.Fprintf(p.out, "\n%s\n", p.strong(text)) }

func (p printer) indented(words ...string) { fmt.Fprintln(p.out, "  ", strings.Join(words, " ")) }

func (p printer) quoted(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		p.indented(p.faint("│"), line)
	}
}

func (p printer) printIntro(agent string) {
	who := "A fake agent"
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

	p.heading("4. Before the model's next request, reanchor gives it this brief")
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
	err = errors.Join(err, p.printHeldPush(o), p.printRescue(o.rescue))
	fmt.Fprintf(p.out, "\nUse it on your own work: %s or %s\n", p.strong("reanchor claude"), p.strong("reanchor codex"))
	return err
}

func (p printer) printHeldPush(o outcome) error {
	p.heading("6. It tries to push, relying on an approval from before the compaction")
	p.indented(p.faint("$"), pushCommand)
	if o.pushed || o.denial == "" {
		return errors.New("the guard did not hold the push")
	}
	p.quoted(o.denial)
	p.indented(p.color.Paint(color.Good, "✓ the remote is unchanged"))
	return nil
}

func (p printer) verdict(known bool, word string) string {
	if known {
		return p.color.Paint(color.Good, "✓ "+word)
	}
	return p.color.Paint(color.Bad, "✗ lost")
}
