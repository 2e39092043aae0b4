package classify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// harmlessGitCommands need no approval. An alias cannot replace one, so none is looked up.
const harmlessGitCommands = "status diff log show add fetch pull clone init grep blame rev-parse rev-list ls-files ls-tree ls-remote cat-file " +
	"remote describe shortlog apply mv rm bisect merge-base show-ref symbolic-ref for-each-ref check-ignore diff-tree " +
	"diff-index format-patch archive fsck help version notes range-diff cherry name-rev count-objects sparse-checkout " +
	"hash-object update-index write-tree commit-tree merge-tree difftool mergetool bundle var whatchanged"

// gitValueFlags take a value, which may look like a flag.
const gitValueFlags = "-m -F --message --file --author --date --source --exclude --format --sort --strategy --onto --trailer " +
	"--conflict --pathspec-from-file"

const (
	gitGlobalValueFlags = "-C -c --git-dir --work-tree --namespace --config-env"
	createBranchFlags   = "-b -B -c -C --create --force-create --orphan"
	checkoutValueFlags  = createBranchFlags + " --conflict --pathspec-from-file"
)

func (s *scanner) git(c call) {
	global := shell.LeadingOptions(c.args(), gitGlobalValueFlags)
	for _, dir := range global.Values("-C") {
		c.Dir = c.Path(dir)
	}
	if gitDir := global.Value("--git-dir"); gitDir.Text != "" || c.envValue("GIT_DIR") != "" {
		c.Dir = strings.TrimSuffix(c.Path(gitDir), "/.git")
	}
	sub, args := global.Subcommand()
	if sub == "" || global.Has("--help -h --version") || shell.InList(sub, harmlessGitCommands) {
		return
	}
	if sub == "config" {
		if words := shell.AllOptions(args, "-f --file").Operands; len(words) >= 2 {
			s.gitSettings = append(s.gitSettings, words[len(words)-2].Text+"="+words[len(words)-1].Text)
		}
		return
	}
	if sub == "push" {
		s.gitPush(c, args, global)
		return
	}
	opts := shell.AllOptions(args, gitValueFlags)
	if opts.Has("--help --dry-run --abort --quit --show-current-patch --edit-todo") || len(args) == 1 && opts.Has("-h") {
		return
	}
	first, rest := opts.Subcommand()
	commitIf := func(applies bool) {
		if applies {
			s.report(c, protocol.Commit, s.currentBranch(c))
		}
	}
	deleteIf := func(applies bool, what ...shell.Word) {
		if !applies || s.actsInThrowaway(c) && (global.Has("-C") || !s.mayMissDir(c.Dir)) {
			return
		}
		if len(what) == 0 {
			what = splitWords(".")
		}
		s.report(c, protocol.Delete, targetTexts(what)...)
	}
	switch sub {
	case "commit", "am", "rebase":
		commitIf(true)
	case "merge":
		commitIf(!opts.Has("--no-commit --squash --ff-only"))
	case "revert", "cherry-pick":
		commitIf(!opts.Has("--no-commit -n"))
	case "tag":
		deleteIf(opts.Has("-d --delete"), opts.Operands...)
		if first != "" && !opts.Has("-l --list -d --delete -v --verify -n --contains --no-contains --points-at --merged --no-merged") {
			s.report(c, protocol.Commit, targetText(opts.Operands[0]))
		}
	case "reset":
		deleteIf(opts.Has("--hard") || opts.Has("--merge") && first != "") // Without a commit, --merge aborts a merge.
	case "read-tree":
		deleteIf(opts.Has("--reset") && opts.Has("-u") && !opts.Has("-n"))
	case "checkout-index":
		deleteIf(opts.Has("-f --force") && !opts.Has("--prefix --temp"), opts.Operands...)
	case "clean":
		deleteIf(opts.Has("-f --force") && !opts.Has("-n"), shell.AllOptions(args, "-e --exclude").Operands...)
	case "restore":
		deleteIf(!opts.Has("--staged -S") || opts.Has("--worktree -W"), opts.Operands...)
	case "checkout", "switch":
		opts = shell.AllOptions(args, checkoutValueFlags)
		paths := s.gitCheckout(c, sub, args)
		deleteIf(len(paths) > 0 || opts.Has("-f --force --discard-changes --pathspec-from-file"), paths...)
	case "stash":
		deleteIf(shell.InList(first, "drop clear"), append(splitWords("stash"), rest...)...)
	case "branch":
		deleteIf(opts.Has("-D") || opts.Has("-d --delete") && opts.Has("-f --force"), opts.Operands...)
		if shell.HasAnyArg(args, "-m -M --move") {
			s.recordRename(c, args)
		}
	case "worktree":
		if paths := shell.AllOptions(args, "-b -B --reason").Operands; first == "add" && len(paths) > 1 {
			s.worktrees = append(s.worktrees, addedWorktree{c.Path(paths[1]), c.Dir})
		}
		deleteIf(first == "remove" && opts.Has("-f --force") && len(rest) > 0 && !isTempOrCache(c.Path(rest[0])), rest...)
	case "reflog":
		deleteIf(shell.InList(first, "expire delete"), splitWords("reflog")...)
	case "update-ref":
		deleteIf(opts.Has("-d"), opts.Operands...)
	case "gc", "prune", "filter-branch", "filter-repo":
		deleteIf((sub != "gc" || hasFlag(args, "--prune=now|--prune=all")) && !opts.Has("-n --analyze"))
	case "submodule":
		deleteIf(first == "deinit" && opts.Has("-f --force"), rest...)
		if inner := shell.LeadingOptions(argsAfter(args, "foreach"), "").Operands; len(inner) > 0 {
			c.Dir = ""
			s.script(joinWords(inner), c.withArgs(nil).withWords(wordsBefore(c.Args, inner)))
		}
	default:
		if row := findRow("git-" + sub); row != nil {
			s.applyRow(row, c.withArgs(append(splitWords("git-"+sub), args...)))
		} else {
			s.gitAlias(c, sub, args, global)
		}
	}
}

func (s *scanner) gitAlias(c call, name string, args []shell.Word, global shell.Options) {
	definition := s.gitConfig(c, global).Get("alias." + name)
	key := "git " + name
	if definition == "" || slices.Contains(s.expanding, key) {
		return
	}
	script, isShell := strings.CutPrefix(definition, "!")
	if !isShell {
		prefix := []string{"git"}
		for _, setting := range global.Values("-c") {
			prefix = append(prefix, "-c", setting.Text)
		}
		script = shell.Join(prefix) + " " + definition
	}
	s.expandOnce(key, func() { s.script(script+` "$@"`, c.withArgs(args)) })
}

// gitCheckout records a change of branch, or returns the paths whose changes are discarded.
func (s *scanner) gitCheckout(c call, sub string, args []shell.Word) (paths []shell.Word) {
	opts := shell.AllOptions(args, checkoutValueFlags)
	switch operands := opts.Operands; {
	case opts.Has(createBranchFlags):
		s.recordSwitch(c, targetText(opts.Value(createBranchFlags)))
	case opts.Has("--ours --theirs"): // resolves a conflict
	case len(argsAfter(args, "--")) > 0:
		return argsAfter(args, "--")
	case opts.Has("-d --detach -t --track"):
		s.recordSwitch(c, unknown)
	case len(operands) == 0, opts.Has("--pathspec-from-file"):
	case sub == "checkout" && isPathspec(c, operands[0]):
		return operands
	case sub == "checkout" && len(operands) > 1:
		return operands[1:]
	case strings.ContainsAny(operands[0].Text, "@~^") || operands[0].Text == "-":
		s.recordSwitch(c, unknown)
	default:
		s.recordSwitch(c, targetText(operands[0]))
	}
	return nil
}

// isPathspec reports whether w names files and not a branch. A branch wins over a directory of the same name.
func isPathspec(c call, w shell.Word) bool {
	const extensions = ".go .py .js .ts .tsx .jsx .rs .rb .java .c .h .md .json .yaml .yml .toml .lock .txt .css .html .sum .mod .sh"
	isGlob := strings.Contains(w.Text, "*") && !strings.Contains(w.Text, "$")
	looksLikePath := strings.HasPrefix(w.Text, ".") || strings.HasSuffix(w.Text, "/")
	if isGlob || looksLikePath || shell.InList(filepath.Ext(w.Text), extensions) {
		return true
	}
	info, err := os.Lstat(c.Path(w))
	return err == nil && !info.IsDir()
}

// recordRename follows `git branch -m NEW`, which renames the branch that is checked out.
func (s *scanner) recordRename(c call, args []shell.Word) {
	names := shell.AllOptions(args, "").Operands
	if len(names) == 1 || len(names) == 2 && targetText(names[0]) == s.currentBranch(c) {
		s.recordSwitch(c, targetText(names[len(names)-1]))
	}
}

type branchSwitch struct{ dir, branch string }

func (s *scanner) recordSwitch(c call, branch string) {
	s.switches = append(s.switches, branchSwitch{c.Dir, branch})
}

func repository(dir string) (r git.Repo) {
	if dir != "" {
		r, _ = git.Find(dir)
	}
	return r
}

func (s *scanner) currentBranch(c call) string {
	if c.Dir == "" {
		return unknown
	}
	r := repository(c.Dir)
	for _, change := range slices.Backward(s.switches) {
		if change.dir == "" {
			return unknown
		}
		if change.dir == c.Dir || r.Root != "" && repository(change.dir).Root == r.Root {
			return change.branch
		}
	}
	if r.Root == "" {
		return unknown
	}
	// Reading through the scanner finds what the line itself has written.
	if branch, ok := git.BranchInHead(s.readFile(filepath.Join(r.GitDir, "HEAD"))); ok {
		return branch
	}
	return unknown
}

func (s *scanner) gitConfig(c call, global shell.Options) git.Config {
	config := git.Config{}
	for _, file := range repository(c.Dir).ConfigFiles() {
		s.readGitConfig(config, file, 0)
	}
	for _, setting := range slices.Concat(s.gitSettings, shell.Texts(global.Values("-c"))) {
		key, value, _ := strings.Cut(setting, "=")
		config.Add(key, value)
	}
	return config
}

func (s *scanner) readGitConfig(config git.Config, file string, depth int) {
	const maxIncludeDepth = 3
	config.Parse(s.readFile(file), func(included string) {
		if depth < maxIncludeDepth && s.commands < maxCommands {
			s.commands += maxCommands / 100
			s.readGitConfig(config, shell.Command{Dir: filepath.Dir(file)}.Path(shell.Word{Text: included}), depth+1)
		}
	})
}
