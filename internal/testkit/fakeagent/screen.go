package fakeagent

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"
)

// Tests wait for these texts on the screen.
const (
	Cursor    = "❯"
	Compacted = "Compacted"
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// screenContent is what is on the screen, to be drawn again when the window changes.
var screenContent struct {
	sync.Mutex
	text string
}

func draw(text string) {
	screenContent.Lock()
	defer screenContent.Unlock()
	screenContent.text += text
	fmt.Print(text)
}

func show(line string) { draw(strings.ReplaceAll(line+"\n", "\n", "\r\n")) }

func redraw(clear bool) {
	screenContent.Lock()
	defer screenContent.Unlock()
	if clear {
		screenContent.text = ""
	}
	fmt.Print("\x1b[2J\x1b[H" + screenContent.text)
}

// enterRawMode turns on raw input and bracketed paste until restore is called.
func enterRawMode() (restore func()) {
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	must(err)
	fmt.Print("\x1b[?2004h")
	redraw(false)
	return func() {
		fmt.Print("\x1b[?2004l")
		must(term.Restore(int(os.Stdin.Fd()), before))
	}
}

// runScreen reads pasted lines until /exit. Escape interrupts a turn, and Ctrl-Z suspends the agent.
func runScreen(c *conversation, prompt string) {
	resized, continued := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	signal.Notify(continued, syscall.SIGCONT)
	go func() {
		for range resized {
			redraw(false)
		}
	}()
	restore := enterRawMode()
	defer func() { restore() }()
	suspend := func() {
		restore()
		must(syscall.Kill(0, syscall.SIGTSTP))
		<-continued
		restore = enterRawMode()
	}
	var interrupt atomic.Pointer[context.CancelFunc]
	keys := readKeys(func() {
		if cancel := interrupt.Load(); cancel != nil {
			(*cancel)()
		}
	})
	for ; prompt != "/exit"; prompt = readLine(keys, suspend) {
		ctx, cancel := context.WithCancel(context.Background())
		interrupt.Store(&cancel)
		switch prompt {
		case "":
		case "/compact":
			c.compact(ctx, "manual")
			show(Compacted)
		case "/clear":
			c.handle(event{kind: sessionEnded, text: "clear"})
			c = c.newConversation().begin("clear")
			redraw(true)
		default:
			if _, err := c.submit(ctx, prompt); err != nil {
				show("Interrupted: " + err.Error())
			}
		}
		cancel()
	}
	c.handle(event{kind: sessionEnded, text: "prompt_input_exit"})
}

// readKeys sends each key, or a whole paste, to the channel. It calls escape for an Escape that comes alone.
func readKeys(escape func()) <-chan string {
	keys := make(chan string, 1024)
	go func() {
		defer close(keys)
		in := bufio.NewReader(os.Stdin)
		for {
			key, _, err := in.ReadRune()
			switch {
			case err != nil:
				return
			case key != '\x1b':
				keys <- string(key)
			case in.Buffered() == 0:
				escape()
			default:
				keys <- readPaste(in)
			}
		}
	}()
	return keys
}

func readPaste(in *bufio.Reader) string {
	paste := "\x1b"
	for !strings.HasSuffix(paste, pasteEnd) {
		piece, err := in.ReadString('~')
		must(err)
		paste += piece
	}
	return strings.TrimSuffix(strings.TrimPrefix(paste, pasteStart), pasteEnd)
}

func readLine(keys <-chan string, suspend func()) (line string) {
	draw(Cursor + " ")
	for key := range keys {
		switch key {
		case "\r":
			show("")
			return line
		case "\x1a":
			suspend()
		default:
			line += key
			draw(key)
		}
	}
	return "/exit"
}
