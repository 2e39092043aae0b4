package main

import (
	"html"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// suggestedCommands returns each command that stands on a line or in a code span of its own, once.
func suggestedCommands(output string) (commands []string) {
	if strings.HasPrefix(output, "<!DOCTYPE html>") {
		output = regexp.MustCompile(`<pre class="command[^>]*>|</?code>`).ReplaceAllString(output, "\n")
		output = html.UnescapeString(strings.ReplaceAll(output, "</pre>", "\n"))
	}
	const start = `(?:reanchor [a-z]+ |cd |git -C )`
	pattern := regexp.MustCompile("(?m)^ *(" + start + ".*)$|`((?:reanchor |git -C )[^`\n]*)`")
	for _, match := range pattern.FindAllStringSubmatch(output, -1) {
		if command := match[1] + match[2]; !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return commands
}

// paste is `paste PATTERN`. It takes the suggested commands that match from the last output, and pastes each into a shell in
// an empty directory, at a terminal where the person says yes. At least one must match, and each must exit with 0.
// It prints what they printed.
func paste(script *testscript.TestScript, _ bool, args []string) {
	wanted := regexp.MustCompile(args[0])
	commands := suggestedCommands(script.ReadFile("stdout") + script.ReadFile("stderr"))
	commands = slices.DeleteFunc(commands, func(command string) bool { return !wanted.MatchString(command) })
	if len(commands) == 0 {
		script.Fatalf("no such command is suggested")
	}
	for _, command := range commands {
		script.Logf("pasting: %s", command)
		script.Check(pasteInShell(script, command))
	}
}

func pasteInShell(script *testscript.TestScript, command string) error {
	dir, err := os.MkdirTemp(script.Getenv("WORK"), "elsewhere")
	if err != nil {
		return err
	}
	keyboard, terminal, err := pty.Open()
	if err != nil {
		return err
	}
	defer keyboard.Close()
	defer terminal.Close()
	if _, err := keyboard.WriteString("y\n"); err != nil {
		return err
	}
	shell := exec.Command("sh", "-c", command)
	shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr = dir, terminal, script.Stdout(), script.Stdout()
	for _, name := range strings.Fields("PATH HOME TMPDIR REANCHOR_STATE_DIR ANTHROPIC_BASE_URL GIT_CONFIG_NOSYSTEM GORACE " +
		"GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL") {
		shell.Env = append(shell.Env, name+"="+script.Getenv(name))
	}
	return shell.Run()
}
