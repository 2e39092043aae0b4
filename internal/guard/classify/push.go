package classify

import (
	"cmp"
	"path/filepath"
	"strings"

	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// gitPush reports each ref that `git push` would change, as "REMOTE BRANCH".
func (s *scanner) gitPush(c call, args []shell.Word, global shell.Options) {
	opts := shell.AllOptions(args, "-o --push-option --repo --receive-pack --exec")
	if opts.Has("-n --dry-run") && !opts.Has("--no-dry-run") || opts.Has("-h --help") {
		return
	}
	config, branch := s.gitConfig(c, global), s.currentBranch(c)
	remote, specs := pushRemote(config, branch), opts.Operands
	if len(specs) > 0 {
		remote, specs = remoteName(specs[0]), specs[1:]
	} else if opts.Has("--repo") {
		remote = remoteName(opts.Value("--repo"))
	}
	mirror := opts.Has("--mirror") || config.Get("remote."+remote+".mirror") == "true"
	report := func(ref string, forced, deleted bool) {
		everyday := false
		switch {
		case deleted || opts.Has("-d --delete"):
			ref += " (delete)"
		case forced || mirror || opts.Has("-f --force"):
			ref += " (force)"
		case opts.Has("--force-with-lease"):
			isCurrent := ref == branch || ref == pushDestination(config, remote, branch, false) || len(specs) == 1 && printsCurrentBranch(specs[0])
			everyday = isCurrent && branch != unknown && !s.isDefaultBranch(c, remote, branch) && !s.isDefaultBranch(c, remote, ref)
			ref += " (force)"
		default:
			everyday = true
		}
		s.reportFinding(c, Finding{Action: protocol.Push, Target: joinTarget(remote, ref), Everyday: everyday})
	}
	pushesMany := false
	for _, flag := range [...]string{"--all", "--branches", "--tags", "--mirror"} {
		if opts.Has(flag) || flag == "--mirror" && mirror {
			report(flag, false, false)
			pushesMany = true
		}
	}
	if opts.Has("--prune") {
		report(unknown, false, true)
	}
	if len(specs) == 0 && !pushesMany {
		specs = splitWords(strings.Join(config.Values("remote."+remote+".push"), " "))
		if len(specs) == 0 {
			report(pushDestination(config, remote, branch, true), false, false)
		}
	}
	for i, spec := range specs {
		if spec.Text == "tag" && i+1 < len(specs) {
			continue
		}
		text, forced := strings.CutPrefix(spec.Text, "+")
		source, ref, explicit := strings.Cut(text, ":")
		switch {
		case text == ":", strings.Contains(text, "*"), spec.Dynamic && (!explicit || strings.ContainsAny(ref, "$`{})?[")):
			ref = unknown
		case !explicit && shell.InList(source, "HEAD @"):
			ref = branch
		case !explicit:
			ref = pushDestination(config, remote, strings.TrimPrefix(source, "refs/heads/"), false)
		}
		report(strings.TrimPrefix(ref, "refs/heads/"), forced, source == "" && text != ":")
	}
}

func printsCurrentBranch(w shell.Word) bool {
	return w.Text == "$(git branch --show-current)" || w.Text == "$(git rev-parse --abbrev-ref HEAD)"
}

// isDefaultBranch goes by the remote's HEAD as last fetched, or else by the usual names.
func (s *scanner) isDefaultBranch(c call, remote, branch string) bool {
	if r := repository(c.Dir); r.Root != "" {
		for _, name := range [...]string{remote, "origin"} {
			head := s.readFile(filepath.Join(r.CommonDir, "refs", "remotes", name, "HEAD"))
			if defaultBranch, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/remotes/"+name+"/"); ok {
				return branch == defaultBranch
			}
		}
	}
	return shell.InList(branch, "main master trunk")
}

// remoteName returns a remote as written, without any credentials in its URL.
func remoteName(w shell.Word) string {
	if w.Dynamic {
		return unknown
	}
	scheme, rest, _ := strings.Cut(w.Text, "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return w.Text
}

func pushRemote(config git.Config, branch string) string {
	if branch == unknown {
		return unknown
	}
	return cmp.Or(config.Get("branch."+branch+".pushremote"), config.Get("remote.pushdefault"), config.Get("branch."+branch+".remote"), "origin")
}

// pushDestination returns where a branch is pushed if the command has no "src:dst". implicit means that the
// command does not name the branch either.
func pushDestination(config git.Config, remote, branch string, implicit bool) string {
	for _, spec := range config.Values("remote." + remote + ".push") {
		source, ref, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(spec, "+"), "refs/heads/", ""), ":")
		if ref != "" && glob(source, branch) {
			prefix, _, _ := strings.Cut(source, "*")
			return strings.Replace(ref, "*", strings.TrimPrefix(branch, prefix), 1)
		}
	}
	switch config.Get("push.default") {
	case "upstream", "tracking":
		return cmp.Or(strings.TrimPrefix(config.Get("branch."+branch+".merge"), "refs/heads/"), branch)
	case "matching":
		if implicit {
			return unknown
		}
	}
	return branch
}
