package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/sys/spawn"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	maxOutput = 128 << 20 // about a million paths
	maxStderr = 4 << 10
	// pipeGrace is how long a process that git left behind may keep its pipes open.
	pipeGrace = 100 * time.Millisecond
	// emptyVariable gives --config-env an empty value.
	emptyVariable = "REANCHOR_EMPTY"
)

// runner runs commands in one worktree. Only those in write.go change anything. Commands that read the worktree's files need
// Repo.worktreeRunner. Diffs must use plumbing, because `git diff` always rewrites the index.
type runner struct {
	root    string
	options []string
	stdin   string
	filters filters // those that worktreeRunner has switched off
}

func (r Repo) runner() runner {
	g := runner{root: r.Root, options: []string{"--no-optional-locks", "--no-pager", "--literal-pathspecs"}}
	for _, setting := range []string{
		"core.fsmonitor=", "core.hooksPath=/dev/null", "log.showSignature=false", "status.submoduleSummary=false",
		"core.quotePath=true", "core.safecrlf=false", "color.ui=false", "diff.suppressBlankEmpty=false",
		// Git neither loads nor compares a larger blob, and matches few inexact renames.
		fmt.Sprint("core.bigFileThreshold=", maxDiffInput), "status.renameLimit=200",
	} {
		g.options = append(g.options, "-c", setting)
	}
	return g
}

// settings reads the keys of git's configuration that we use, with those of included files.
func (r Repo) settings(ctx context.Context) (Config, error) {
	return cached(ctx, r.Root, func() (Config, error) {
		const keys = `^(filter\.|remote\.|branch\.|push\.default$|core\.filemode$|extensions\.objectformat$|status\.showuntrackedfiles$)`
		out, err := r.runner().output(ctx, "config", "-z", "--get-regexp", keys)
		if err != nil && !foundNothing(err) {
			return nil, err
		}
		settings := Config{}
		for _, record := range splitNUL(out) {
			key, value, _ := strings.Cut(record, "\n")
			settings.Add(key, value)
		}
		return settings, nil
	})
}

// ReadSettings fills a WithCache context. git status has to wait for the settings, so they come soonest if they are
// read before any other git process is started.
func ReadSettings(ctx context.Context, dir string) {
	if r, err := Find(dir); err == nil {
		_, _ = async(ctx, "git config", func() (Config, error) { return r.settings(ctx) })() // Whoever needs them reports the error.
	}
}

// HidesUntracked reports whether git is told not to list untracked files. In doubt it is true.
func (r Repo) HidesUntracked(ctx context.Context) bool {
	settings, err := r.settings(ctx)
	return err != nil || settings.isOff("status.showUntrackedFiles")
}

func (c Config) isOff(key string) bool {
	return slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(c.Get(key)))
}

// isOn is true also for a key without a value.
func (c Config) isOn(key string) bool { return c.Values(key) != nil && !c.isOff(key) }

// worktreeRunner also switches off every filter driver, which git can do only by name.
func (r Repo) worktreeRunner(ctx context.Context) (runner, error) {
	g := r.runner()
	settings, err := r.settings(ctx)
	if err != nil {
		return runner{}, err
	}
	for key := range settings {
		if !strings.HasPrefix(key, "filter.") {
			continue
		}
		g.filters = filters{r.attributes(ctx), settings}
		if !text.HasAnySuffix(key, ".clean", ".smudge", ".process", ".required") {
			continue
		}
		if strings.Contains(key, "=") { // -c would split the name there
			g.options = append(g.options, "--config-env="+key+"="+emptyVariable)
		} else {
			g.options = append(g.options, "-c", key+"=")
		}
	}
	return g, nil
}

func (g runner) output(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer // It grows in fewer steps than a strings.Builder.
	err := g.stream(ctx, func(r *bufio.Reader) error {
		n, err := io.Copy(&out, io.LimitReader(r, maxOutput))
		if n == maxOutput {
			return fmt.Errorf("more than %d MB of output: add generated files to .gitignore", maxOutput>>20)
		}
		return err
	}, args...)
	return out.String(), err
}

// stream passes git's output to read, which must consume all of it or fail.
func (g runner) stream(ctx context.Context, read func(*bufio.Reader) error, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.options, args)...)
	cmd.Dir, cmd.Env = g.root, environment(os.Environ(), g.root)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = pipeGrace
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	var stderr tailBuffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return g.explainError(ctx, args[0], err, "")
	}
	wait, err := spawn.Start(cmd)
	if err != nil {
		return g.explainError(ctx, args[0], err, "")
	}
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	readErr := read(bufio.NewReaderSize(stdout, 64<<10))
	if readErr != nil {
		_ = cmd.Cancel()
	}
	err = wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // Git succeeded and its output is complete. Only its standard error is still open.
	}
	return g.explainError(ctx, args[0], cmp.Or(readErr, err), string(stderr))
}

func (g runner) explainError(ctx context.Context, command string, err error, stderr string) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return contextError(ctx, "git "+command)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("git is missing: install it or add it to PATH: %w", err)
	case strings.Contains(stderr, "dubious ownership"):
		return fmt.Errorf("git refuses %s for dubious ownership: if you trust it, run `git config --global --add safe.directory %[1]q`", g.root)
	case stderr != "":
		return fmt.Errorf("git %s failed: %s (%w)", command, redact.Line(redact.Text(strings.TrimSpace(stderr))), err)
	}
	return fmt.Errorf("git %s failed: %w", command, err)
}

func contextError(ctx context.Context, what string) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%s timed out: %w", what, ctx.Err())
	}
	return fmt.Errorf("%s was stopped: %w", what, ctx.Err())
}

// foundNothing reports whether git exited with status 1, which is how a query says that nothing matches.
func foundNothing(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// environment drops inherited GIT_ variables, except those that locate git and the user's settings.
func environment(inherited []string, root string) []string {
	env := slices.DeleteFunc(inherited, func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") &&
			!strings.HasPrefix(variable, "GIT_CONFIG_") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=")
	})
	return append(env, "LC_ALL=C", emptyVariable+"=",
		// GIT_DIR would pin the repository too, but it skips the check of ownership.
		"GIT_WORK_TREE="+root, "GIT_CEILING_DIRECTORIES="+filepath.Dir(root),
		// A partial clone fetches what it lacks; older gits know only the second variable.
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0")
}

func splitNUL(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// tailBuffer keeps the end of what is written to it, where git puts the fatal line.
type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-maxStderr):]
	return len(p), nil
}

// async starts work and returns a function that waits for it. The wait ends with ctx, even if work is stuck on a
// dead disk, where no signal helps.
func async[T any](ctx context.Context, what string, work func() (T, error)) func() (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			// No caller can recover on this goroutine, and a crashed hook blocks the agent.
			if p := recover(); p != nil {
				err = fmt.Errorf("%s failed: %v", what, p)
			}
		}()
		value, err = work()
	}()
	return func() (T, error) {
		select {
		case <-done:
		case <-ctx.Done():
		}
		select {
		case <-done:
			return value, err
		default:
			var zero T
			return zero, contextError(ctx, what)
		}
	}
}

type indexEntry struct {
	path, blob          string
	submodule           bool
	regular, executable bool
}

func (g runner) readIndex(ctx context.Context) ([]indexEntry, error) {
	out, err := g.output(ctx, "ls-files", "--stage", "-z")
	index := make([]indexEntry, 0, strings.Count(out, "\x00"))
	for _, record := range splitNUL(out) {
		meta, path, _ := strings.Cut(record, "\t")
		mode, rest, _ := strings.Cut(meta, " ")
		blob, _, _ := strings.Cut(rest, " ")
		if len(index) == 0 || index[len(index)-1].path != path { // A conflicted path has several records.
			index = append(index, indexEntry{
				path: path, blob: blob, submodule: mode == "160000", regular: strings.HasPrefix(mode, "100"), executable: mode == "100755",
			})
		}
	}
	return index, err
}

func (g runner) orEmptyTree(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	tree, err := g.output(ctx, "hash-object", "-t", "tree", "/dev/null")
	return strings.TrimSpace(tree), err
}

// hashFiles returns the blob ids that the regular files would get, line ends converted. It stores nothing.
func (g runner) hashFiles(ctx context.Context, paths []string) ([]string, error) {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = quotePath(path)
	}
	// Each git process uses one core, but a few files are not worth starting another.
	const minChunk = 16
	var shares []func() ([]string, error)
	for share := range slices.Chunk(quoted, max(minChunk, len(quoted)/runtime.NumCPU()+1)) {
		shares = append(shares, async(ctx, "git hash-object", func() ([]string, error) {
			return g.batch(ctx, share, "hash-object", "--stdin-paths")
		}))
	}
	var blobs []string
	for _, await := range shares {
		share, err := await()
		if err != nil {
			return nil, err
		}
		blobs = append(blobs, share...)
	}
	return blobs, nil
}

// blobSizes returns the size of each blob, or 0 for one that is missing.
func (g runner) blobSizes(ctx context.Context, blobs []string) (map[string]int64, error) {
	answers, err := g.batch(ctx, blobs, "cat-file", "--batch-check=%(objectsize)")
	sizes := make(map[string]int64, len(answers))
	for i, answer := range answers {
		sizes[blobs[i]], _ = strconv.ParseInt(answer, 10, 64)
	}
	return sizes, err
}

// batch runs a command that answers each line of input with one line.
func (g runner) batch(ctx context.Context, lines []string, args ...string) ([]string, error) {
	if len(lines) == 0 {
		return nil, nil
	}
	g.stdin = strings.Join(lines, "\n") + "\n"
	out, err := g.output(ctx, args...)
	if err != nil {
		return nil, err
	}
	answers := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(answers) != len(lines) {
		return nil, fmt.Errorf("git %s gave %d answers to %d questions", args[0], len(answers), len(lines))
	}
	return answers, nil
}

// quotePath writes a path in git's C style, which has octal escapes but not Go's others.
func quotePath(path string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

func unquotePath(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return plain
	}
	return path
}
