package git

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
)

// The states of a Push.
const (
	NoRemote     = "no remote"
	Tracked      = "tracked"     // the remote has a branch to compare with
	NotOnRemote  = "no branch"   // no remote has a branch of this name, or HEAD is detached
	UpstreamGone = "gone"        // the upstream was deleted, or never pushed
	NotFetched   = "not fetched" // the clone keeps no record of such a branch, as after `git clone --depth 1`
)

// Push compares HEAD with the remotes, as the last fetch or push left them.
type Push struct {
	State  string `json:"state"`
	Branch string `json:"branch,omitempty"` // the remote's, as in "origin/main"
	// Ahead counts the commits that Branch lacks. Unless State is Tracked, it counts those that every remote branch lacks.
	Ahead  int `json:"ahead"`
	Behind int `json:"behind"`
}

// Pushed reads only local refs. It returns a zero Push before the first commit.
func (r Repo) Pushed(ctx context.Context) (Push, error) {
	head, err := r.Head(ctx)
	if err != nil || head.Commit == "" {
		return Push{}, err
	}
	settings, err := r.settings(ctx)
	if err != nil {
		return Push{}, err
	}
	remotes := settings.remotes(head.Branch)
	if len(remotes) == 0 {
		return Push{State: NoRemote}, nil
	}
	refs, upstream := settings.remoteRefs(head.Branch, remotes)
	for _, ref := range refs {
		commit, err := r.resolveRef(ctx, ref)
		if err != nil {
			return Push{}, err
		}
		if commit != "" {
			return r.compareWithRemote(ctx, head.Commit, commit, ref)
		}
	}
	push := Push{State: NotOnRemote}
	if upstream != "" {
		commit, err := r.resolveRef(ctx, upstream)
		if err != nil {
			return Push{}, err
		}
		if commit == "" {
			push = Push{State: UpstreamGone, Branch: shortRef(upstream)}
		}
	}
	if head.Branch != "" && settings.trackingRef(remotes[0], "refs/heads/"+head.Branch) == "" {
		push = Push{State: NotFetched}
	}
	err = r.countCommits(ctx, []string{head.Commit, "--not", "--remotes"}, &push.Ahead)
	return push, err
}

func (r Repo) compareWithRemote(ctx context.Context, head, remote, ref string) (Push, error) {
	push := Push{State: Tracked, Branch: shortRef(ref)}
	if head == remote {
		return push, nil
	}
	err := r.countCommits(ctx, []string{"--left-right", head + "..." + remote}, &push.Ahead, &push.Behind)
	return push, err
}

func (r Repo) countCommits(ctx context.Context, revisions []string, counts ...any) error {
	out, err := r.runner().output(ctx, slices.Concat([]string{"rev-list", "--count"}, revisions, []string{"--"})...)
	if err == nil {
		_, err = fmt.Sscan(out, counts...)
	}
	return err
}

func shortRef(ref string) string { return strings.TrimPrefix(ref, "refs/remotes/") }

// resolveRef returns "" for a ref that does not exist. It starts git only for a reftable, SHA-256 or a symbolic ref.
func (r Repo) resolveRef(ctx context.Context, ref string) (string, error) {
	if isPlainRef(ref) && !fsutil.Exists(filepath.Join(r.CommonDir, "reftable")) {
		if commit := r.readRef(ref); commit == "" || isSHA1(commit) {
			return commit, nil
		}
	}
	commit, err := r.runner().output(ctx, "rev-parse", "-q", "--verify", "--end-of-options", ref)
	if foundNothing(err) {
		return "", nil
	}
	return strings.TrimSpace(commit), err
}

// remotes lists the remotes, beginning with the one that `git push` would choose for the branch.
func (c Config) remotes(branch string) (names []string) {
	candidates := []string{c.Get("branch." + branch + ".pushRemote"), c.Get("remote.pushDefault"), c.Get("branch." + branch + ".remote"), "origin"}
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if rest, isRemote := strings.CutPrefix(key, "remote."); isRemote {
			candidates = append(candidates, strings.TrimSuffix(rest, ".url"))
		}
	}
	for _, name := range candidates {
		if c.Get("remote."+name+".url") != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// remoteRefs returns the refs in which a push of the branch would be recorded, and the ref of its upstream. An upstream
// of another name is mostly where the branch began, and is pushed to only if push.default says so.
func (c Config) remoteRefs(branch string, remotes []string) (refs []string, upstream string) {
	if branch == "" {
		return nil, ""
	}
	upstream = c.trackingRef(c.Get("branch."+branch+".remote"), c.Get("branch."+branch+".merge"))
	if mode := c.Get("push.default"); mode == "upstream" || mode == "tracking" {
		refs = append(refs, upstream)
	}
	for _, remote := range remotes {
		refs = append(refs, c.trackingRef(remote, "refs/heads/"+branch))
	}
	return slices.DeleteFunc(refs, func(ref string) bool { return ref == "" }), upstream
}

// trackingRef returns the local ref that a fetch from the remote keeps for one of its refs, or "".
func (c Config) trackingRef(remote, ref string) string {
	for _, spec := range c.Values("remote." + remote + ".fetch") {
		source, local, _ := strings.Cut(strings.TrimPrefix(spec, "+"), ":")
		prefix, suffix, isPattern := strings.Cut(source, "*")
		rest, hasPrefix := strings.CutPrefix(ref, prefix)
		matched, hasSuffix := strings.CutSuffix(rest, suffix)
		// A mirror fetches into its own branches, which say nothing about a push.
		if strings.HasPrefix(local, "refs/remotes/") && (source == ref || isPattern && hasPrefix && hasSuffix) {
			return strings.Replace(local, "*", matched, 1)
		}
	}
	return ""
}
