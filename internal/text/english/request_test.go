package english

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func describe(requests []Request) string {
	var described []string
	for _, r := range requests {
		name := string(r.Kind)
		switch {
		case r.Banned:
			name = "!" + name
		case r.Standing:
			name = "+" + name
		case r.Kind == Run:
			name += " " + r.Text
		}
		described = append(described, strings.Join(strings.Fields(strings.Join(slices.Concat([]string{name, r.Thing}, r.Names), " ")), " "))
	}
	return cmp.Or(strings.Join(described, "; "), "-")
}

func cases(t testing.TB) map[string]string {
	wanted := map[string]string{}
	for row := range strings.SplitSeq(fixture.ReadFile(t, "testdata/requests.tsv"), "\n") {
		if want, message, found := strings.Cut(row, "\t"); found {
			wanted[strings.ReplaceAll(message, "⏎", "\n")] = want
		}
	}
	return wanted
}

func TestRequests(t *testing.T) {
	for message, want := range cases(t) {
		for _, form := range []string{message, strings.ReplaceAll(message, "\n", "\r\n") + "\r\n"} {
			if got := describe(Read(form)); got != want {
				t.Errorf("%q: got %q, want %q", form, got, want)
			}
		}
	}
}

func TestTheMiddleOfALongMessageCanOnlyForbid(t *testing.T) {
	filler := strings.Repeat("log\n", 30)
	if got := describe(Read("commit it\n" + filler + "deploy to staging\nnever push\n" + filler)); got != "commit; !push" {
		t.Errorf("got %q", got)
	}
}

func TestBareReplies(t *testing.T) {
	for message, want := range map[string][2]bool{ // a yes, a "continue"
		"yes": {true, false}, "Yes, please.": {true, false}, "ok go ahead": {true, false}, "ok": {true, false}, "proceed": {true, true},
		"continue": {false, true}, "Please carry on.": {false, true}, "ok, keep going": {false, true}, "RESUME": {false, true},
		"Continue from where you left off.": {false, true}, "<ide_opened_file>a.go</ide_opened_file>\ncontinue": {false, true},
		"yes?": {}, "no": {}, "yes but not yet": {}, "": {}, "continue and push": {}, "continúa": {}, "> yes": {},
	} {
		if got := [2]bool{BareYes(message), BareContinue(message)}; got != want {
			t.Errorf("%q: got %v, want %v", message, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for message := range cases(f) {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		Read(message)
		if !strings.Contains(message, "</") && !strings.Contains(message, "## My") {
			if got := Read("<pasted_content>" + message + "</pasted_content>"); len(got) > 0 {
				t.Errorf("a paste asks for %v", got)
			}
		}
	})
}

func BenchmarkReadLongMessage(b *testing.B) {
	message := strings.Repeat("Rename the helper in main.go, and keep the tests as they are.\n", 1000)
	for b.Loop() {
		Read(message)
	}
}
