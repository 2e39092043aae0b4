package terminal

import (
	"bufio"
	"testing"
)

func TestDetachedAnswersQueriesOnlyWithoutATerminal(t *testing.T) {
	d, err := OpenDetached(nil, Size{Row: 30, Col: 100})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Master.Close()
	defer d.TTY.Close()
	settings, _ := Settings(d.TTY)
	apply(d.TTY, setTermios, raw(settings))

	d.Observe([]byte("\x1b[6n\x1b[c"), true)
	for _, b := range []byte("\x1b]0;c\a\x1b[999;999H\x1b[6n\x1b]11;?\x1b\\\x1b]10;?\a\x1b[?u\x1b[c") {
		d.Observe([]byte{b}, false)
	}
	d.Type("\n")
	const want = "\x1b[30;100R\x1b]11;rgb:0000/0000/0000\x1b\\\x1b]10;rgb:ffff/ffff/ffff\x1b\\\x1b[?62;22c\n"
	if got, _ := bufio.NewReader(d.TTY).ReadString('\n'); got != want {
		t.Errorf("replies %q, want %q", got, want)
	}
}
