package terminal

import (
	"bufio"
	"testing"
)

func TestKeptAnswersOnlyWhileUnwatched(t *testing.T) {
	k, err := OpenDetached(nil, Size{Row: 30, Col: 100})
	if err != nil {
		t.Fatal(err)
	}
	defer k.Master.Close()
	defer k.TTY.Close()
	settings, _ := Settings(k.TTY)
	apply(k.TTY, setTermios, raw(settings))

	k.Observe([]byte("\x1b[6n\x1b[c"), true)
	for _, b := range []byte("\x1b]0;c\a\x1b[999;999H\x1b[6n\x1b]11;?\x1b\\\x1b]10;?\a\x1b[?u\x1b[c") {
		k.Observe([]byte{b}, false)
	}
	k.Type("\n")
	const want = "\x1b[30;100R\x1b]11;rgb:0000/0000/0000\x1b\\\x1b]10;rgb:ffff/ffff/ffff\x1b\\\x1b[?62;22c\n"
	if got, _ := bufio.NewReader(k.TTY).ReadString('\n'); got != want {
		t.Errorf("replies %q, want %q", got, want)
	}
}
