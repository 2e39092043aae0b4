package git

import "testing"

func TestPushed(t *testing.T) {
	const remote = `git init -q --bare .git/far; git remote add origin "$PWD/.git/far"; `
	const pushed = remote + "git push -qu origin main; "
	for name, c := range map[string]struct {
		script string
		want   Push
	}{
		"no remote":          {"", Push{State: NoRemote}},
		"never pushed":       {remote + "add", Push{State: NotOnRemote, Ahead: 2}},
		"pushed":             {pushed, Push{State: Tracked, Branch: "origin/main"}},
		"pushed without -u":  {remote + "git push -q origin main; git pack-refs --all", Push{State: Tracked, Branch: "origin/main"}},
		"ahead":              {pushed + "add; add", Push{Tracked, "origin/main", 2, 0}},
		"behind":             {pushed + "add; git push -q; git reset -q HEAD^", Push{Tracked, "origin/main", 0, 1}},
		"amended":            {pushed + "add; git push -q; git commit -q --amend --allow-empty -m new", Push{Tracked, "origin/main", 1, 1}},
		"a new branch":       {pushed + "git switch -qc fix/tax", Push{State: NotOnRemote}},
		"begun at a remote":  {pushed + "git switch -qc fix origin/main; add", Push{State: NotOnRemote, Ahead: 1}},
		"just begun there":   {pushed + "git switch -qc fix origin/main", Push{State: NotOnRemote}},
		"and then pushed":    {pushed + "git switch -qc fix origin/main; add; git push -q origin fix", Push{State: Tracked, Branch: "origin/fix"}},
		"under another name": {pushed + "git switch -qc fix; add; git push -qu origin fix:theirs", Push{State: NotOnRemote}},
		"always so": {
			pushed + "git config push.default upstream; git switch -qc fix; git push -qu origin fix:theirs; add", Push{Tracked, "origin/theirs", 1, 0},
		},
		"a local upstream":  {pushed + "git switch -q -t -c fix main; add", Push{State: NotOnRemote, Ahead: 1}},
		"detached":          {pushed + "git switch -q --detach; add", Push{State: NotOnRemote, Ahead: 1}},
		"detached at a tip": {pushed + "git switch -q --detach", Push{State: NotOnRemote}},
		"upstream gone":     {pushed + "git switch -qc fix; add; git push -qu origin fix; git push -qd origin fix", Push{UpstreamGone, "origin/fix", 1, 0}},
		"to a fork": {
			pushed + `git init -q --bare .git/fork; git remote add my.Fork "$PWD/.git/fork"; git switch -qc Fix; git push -q my.Fork Fix`,
			Push{State: Tracked, Branch: "my.Fork/Fix"},
		},
		"a single-branch clone": {
			pushed + "git remote set-branches origin main; git switch -qc fix; add; git push -qu origin fix", Push{State: NotFetched, Ahead: 1},
		},
		"SHA-256": {
			"export GIT_DEFAULT_HASH=sha256; rm -rf .git; git init -qb main; add; " + pushed + "add", Push{Tracked, "origin/main", 1, 0},
		},
		"no commit": {remote + "git switch -q --orphan new", Push{}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, "add() { git commit -q --allow-empty -m more; }; add; "+c.script)
			if got, err := r.Pushed(t.Context()); got != c.want || err != nil {
				t.Errorf("got %+v, %v; want %+v", got, err, c.want)
			}
		})
	}
}
