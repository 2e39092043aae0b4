package classify

import (
	"cmp"
	"strings"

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
	remote, specs := config.pushRemote(branch), opts.Operands
	if len(specs) > 0 {
		remote, specs = remoteName(specs[0]), specs[1:]
	} else if opts.Has("--repo") {
		remote = remoteName(opts.Value("--repo"))
	}
	mirror := opts.Has("--mirror") || config.get("remote."+remote+".mirror") == "true"
	report := func(ref string, forced, deleted bool) {
		switch {
		case deleted || opts.Has("-d --delete"):
			ref += " (delete)"
		case forced || mirror || opts.Has("-f --force --force-with-lease"):
			ref += " (force)"
		}
		s.report(c, protocol.Push, remote, ref)
	}
	whole := false
	for _, flag := range [...]string{"--all", "--branches", "--tags", "--mirror"} {
		if opts.Has(flag) || flag == "--mirror" && mirror {
			report(flag, false, false)
			whole = true
		}
	}
	if opts.Has("--prune") {
		report(unknown, false, true)
	}
	if len(specs) == 0 && !whole {
		specs = splitWords(strings.Join(config["remote."+remote+".push"], " "))
		if len(specs) == 0 {
			report(config.destination(remote, branch, true), false, false)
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
			ref = config.destination(remote, strings.TrimPrefix(source, "refs/heads/"), false)
		}
		report(strings.TrimPrefix(ref, "refs/heads/"), forced, source == "" && text != ":")
	}
}

// remoteName is a remote as it was written, without any credentials in its URL.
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

func (g gitConfig) pushRemote(branch string) string {
	if branch == unknown {
		return unknown
	}
	return cmp.Or(g.get("branch."+branch+".pushremote"), g.get("remote.pushdefault"), g.get("branch."+branch+".remote"), "origin")
}

// destination is where a branch goes when no refspec says. With bare, the command did not name it.
func (g gitConfig) destination(remote, branch string, bare bool) string {
	for _, spec := range g["remote."+remote+".push"] {
		source, ref, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(spec, "+"), "refs/heads/", ""), ":")
		if ref != "" && glob(source, branch) {
			prefix, _, _ := strings.Cut(source, "*")
			return strings.Replace(ref, "*", strings.TrimPrefix(branch, prefix), 1)
		}
	}
	switch g.get("push.default") {
	case "upstream", "tracking":
		return cmp.Or(strings.TrimPrefix(g.get("branch."+branch+".merge"), "refs/heads/"), branch)
	case "matching":
		if bare {
			return unknown
		}
	}
	return branch
}
