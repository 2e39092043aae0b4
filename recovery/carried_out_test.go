package recovery

import (
	"strings"
	"testing"
)

func approvalsIn(brief string) string {
	_, rest, _ := strings.Cut(brief, "\n## Approvals\n")
	section, _, _ := strings.Cut(rest, "\n## ")
	return section
}

func TestTheBriefSaysWhatWasCarriedOut(t *testing.T) {
	const (
		committed = "[fix-tax 1a2b3c4] Fix the tax\n 1 file changed, 2 insertions(+)\n"
		pushed    = "To example.com:shop.git\n * [new branch]      fix-tax -> fix-tax\n"
		rejected  = "To example.com:shop.git\n ! [rejected]        fix-tax -> fix-tax (fetch first)\nerror: failed to push some refs\n"
		didCommit = "committed on fix-tax: 1a2b3c4 Fix the tax"
		didPush   = "pushed fix-tax to origin"
		unknown   = "outcome unknown: tried to "
	)
	commit := "git switch -c fix-tax && git add -A && git commit -m \"$(cat <<'E'\nFix the tax\n\n" + strings.Repeat("Because. ", 300) + "\nE\n)\""
	chain := commit + " && git push -u origin HEAD"
	for _, test := range []struct {
		ranCommand
		want []string // newest first
	}{
		{ranCommand{chain, 0, committed + pushed}, []string{didPush, didCommit}},
		{ranCommand{chain, 1, committed + rejected}, []string{"failed to push fix-tax to origin", didCommit}},
		{ranCommand{chain + " 2>&1 | tail -3", 0, committed + rejected}, []string{"failed to push fix-tax to origin", didCommit}},
		{ranCommand{chain + " && ./notify", 1, committed + pushed}, []string{didPush, didCommit}},
		{ranCommand{chain, 1, "pre-commit: 2 problems"},
			[]string{"did not push fix-tax to origin, because the step before it failed", "failed to commit on fix-tax"}},
		{ranCommand{"git commit -qm Fix && git push origin fix-tax", 1, rejected}, []string{"failed to push fix-tax to origin", "committed on main"}},
		{ranCommand{"git commit -qm Fix && git push origin fix-tax", 128, "fatal: no network"},
			[]string{"failed to push fix-tax to origin", unknown + "commit on main, in a command line that ended with exit 128"}},
		{ranCommand{"git push -q origin x; git fetch", 0, "From example.com:shop\n   1a2b3c4..5d6e7f8  x -> x\n"},
			[]string{unknown + "push x to origin, in a command line that ended with exit 0"}},
		{ranCommand{"git push origin fix-tax x", 1, pushed + " ! [rejected] x -> x (fetch first)\n"}, []string{"failed to push x to origin", didPush}},
		{ranCommand{"git push origin x 2>&1 | tail", 0, "fatal: Could not read from remote repository.\n"},
			[]string{"failed to push x to origin: fatal: Could not read from remote repository."}},
		{ranCommand{"git push origin x", 0, "Everything up-to-date\n"}, []string{"pushed x to origin: it had nothing new to send"}},
		{ranCommand{"timeout 5 git push origin x", 124, ""}, []string{unknown + "push x to origin, in a command line that ended with exit 124"}},
		{ranCommand{"git push -f origin x :old && git push --tags origin", 0, ""},
			[]string{"pushed all tags to origin", "deleted old from origin", "force-pushed x to origin"}},
		{ranCommand{"git merge x && git rebase origin/main && git tag v1", 0, ""},
			[]string{"created the tag v1", "rebased main onto origin/main", "merged x into main"}},
		{ranCommand{"gh pr create --title 'Fix the tax' --body Long | tail -1", 0, "https://example.com/o/r/pull/7\n"},
			[]string{`opened the pull request "Fix the tax": https://example.com/o/r/pull/7`}},
		{ranCommand{"gh pr create --fill", 1, "a pull request already exists:\nhttps://example.com/o/r/pull/7\n"}, []string{"failed to open a new pull request"}},
		{ranCommand{"gh pr comment 7 --body Done && gh pr merge 7", 0, ""}, []string{"merged pull request 7", "commented on pull request 7"}},
		{ranCommand{"gh pr merge 7 --auto", 0, ""}, []string{"updated the pull request with `gh pr merge 7 --auto`"}},
		{ranCommand{"npm run build && npm publish --tag next", 0, ""}, []string{"published with `npm publish --tag next`"}},
		{ranCommand{"npm run build && npm publish", 1, "build failed"}, []string{"failed to publish with `npm publish`"}},
		{ranCommand{"kubectl apply -n prod -f k8s && ./smoke", 1, "500"},
			[]string{unknown + "deploy with `kubectl apply -n prod -f k8s`, in a command line that ended with exit 1"}},
		{ranCommand{"git reset --hard && rm -rf /srv/scans && terraform destroy", 0, ""},
			[]string{"deleted something with `terraform destroy`", "deleted /srv/scans", "discarded the uncommitted changes"}},
		{ranCommand{"alembic upgrade head", 0, ""}, []string{"made a change with `alembic upgrade head`"}},
		{ranCommand{"vercel deploy --token 0123456789abcdefghijklmn", 0, ""}, []string{"deployed with `vercel deploy --token [masked]`"}},
		{ranCommand{"printf 'git tag v2\\n[ -n \"$CI\" ] && git push origin v2' > r.sh; sh r.sh", 0, ""},
			[]string{"ran `sh r.sh`, which can create the tag v2; push v2 to origin"}},
	} {
		s := newSession(t, project)
		s.prompt("go on")
		s.ran(test.command, test.exit, test.output)
		_, got, _ := strings.Cut(approvalsIn(s.compact()), "succeeded:\n```\n")
		if want := strings.Join(test.want, "\n") + "\n```\n"; got != want {
			t.Errorf("%.70q, exit %d:\ngot  %q\nwant %q", test.command, test.exit, got, want)
		}
	}
}

func TestTheBriefNamesAToolThatActed(t *testing.T) {
	s := newSession(t, project)
	s.prompt("go on")
	for _, hook := range []string{"PreToolUse", "PostToolUse"} {
		s.send(payload{Event: hook, Tool: "mcp__linear__create_issue", Call: "tool1"})
	}
	s.want(s.compact(), "\ncalled mcp__linear__create_issue\n")
}

func TestAStepThatSucceededReplacesItsAttempts(t *testing.T) {
	s := newSession(t, project)
	s.prompt("go on")
	for _, exit := range []int{1, 0, 0} {
		s.ran("git push origin main", exit, "")
	}
	s.want(s.compact(), "pushed main to origin (2 times)", "!failed to push")
}

func TestAPushThatFailsBehindAPipeKeepsTheEarlierError(t *testing.T) {
	const rejected = " ! [rejected] main -> main (fetch first)\n"
	s := newSession(t, project)
	s.prompt("go on")
	s.ran("git push origin main", 1, rejected)
	s.ran("git push origin main 2>&1 | tail", 0, rejected)
	s.want(s.compact(), "failed to push main to origin (2 times)", "fetch first")
}

func TestApprovalsDoNotContradictEachOther(t *testing.T) {
	const commits, rest = "Fix the tax, and commit as you go.", "publish, deploy, delete, mutate"
	for _, test := range []struct {
		prompt, flags string
		want          []string
	}{
		{"Fix the tax.", "", []string{"Expired: commit, push, " + rest + ".", "!may commit"}},
		{commits, "", []string{"Expired: push, " + rest + ".", "you may commit."}},
		{commits, "--guard=strict", []string{"Expired: commit, push", "!may commit"}},
		{commits, "--forbid=commit", []string{"Expired: push,", "Forbidden:\n```\ncommit\n", "!may commit"}},
		{commits, "--forbid=commit:main", []string{"Expired: push,", "you may commit, except what is forbidden"}},
		{commits, "--allow=commit", []string{"Expired: push,", "the whole run:\n```\ncommit\n", "!may commit"}},
		{"Fix the tax.", "--allow=push --forbid=deploy", []string{"Expired: commit, publish, delete, mutate."}},
		{"Fix the tax.", "--allow=push:origin", []string{"Expired: commit, push, " + rest + ", except as approved below."}},
		{"Fix the tax.", "--allow=push --forbid=push:upstream", []string{"the whole run, except what is forbidden"}},
		{"Fix the tax.", "--allow=push:origin --forbid=push", []string{"Expired: commit, " + rest + ".", "!Approved for the whole run"}},
	} {
		s := newSession(t, project, strings.Fields(test.flags)...)
		s.prompt(test.prompt)
		s.want(approvalsIn(s.compact()), test.want...)
	}
}
