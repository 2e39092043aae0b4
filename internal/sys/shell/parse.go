package shell

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Limits on what is read, all far above real use.
const (
	maxLength     = 512 << 10 // bytes in a command line; its syntax tree is about 100 times larger
	maxFrames     = 4000      // the parser's stack: several hundred levels of brackets
	maxNesting    = 32        // scripts, functions and wrappers within one another
	maxStatements = 10_000    // loops and function calls included
	maxValue      = 4096      // bytes in a variable that is resolved
	maxListed     = 1000      // paths or services in one list; the rest are left out
	maxLoopItems  = 64        // items of a loop that is unrolled
)

var errTooComplex = errors.New("the command is too long or too deeply nested to be read: put it in a script")

func parse(script string) (*syntax.File, error) {
	if len(script) > maxLength {
		return nil, errTooComplex
	}
	file, err := syntax.NewParser().Parse(depthLimitedReader{strings.NewReader(script)}, "")
	if err != nil {
		return nil, fmt.Errorf("cannot parse the command: %w", err)
	}
	return file, nil
}

// depthLimitedReader stops a parser that has recursed too far. The parser has no limit of its own,
// and a stack overflow cannot be recovered from.
type depthLimitedReader struct{ io.Reader }

func (r depthLimitedReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooComplex
	}
	return r.Reader.Read(p)
}

// Evaluated returns the text that a script of the form `setup && eval TEXT && clean-up` runs.
func Evaluated(script string) (text string, ok bool) {
	file, err := parse(script)
	if err != nil {
		return "", false
	}
	w := walker{source: script}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) == 2 && call.Args[0].Lit() == "eval" {
			text, ok = w.word(call.Args[1]).Text, true
		}
		return true
	})
	return text, ok
}

// Script returns the script of an argument list of the form `sh -c SCRIPT`.
func Script(args []string) (script string, ok bool) {
	c := Command{}
	for _, arg := range args {
		c.Args = append(c.Args, Word{Text: arg})
	}
	if !c.IsShell() {
		return "", false
	}
	opts := c.shellOptions()
	if !opts.Has("-c") || len(opts.Operands) != 1 {
		return "", false
	}
	return opts.Operands[0].Text, true
}
