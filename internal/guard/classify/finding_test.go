package classify

import (
	"os"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

// describe joins one detail of each finding.
func describe(found []Finding, detail func(Finding) string) string {
	var list []string
	for _, f := range found {
		list = append(list, detail(f))
	}
	return strings.Join(slices.Compact(list), "; ")
}

func weight(f Finding) string {
	if f.Everyday {
		return "everyday"
	}
	return "grave"
}

func TestEveryday(t *testing.T) {
	for _, e := range corpus(t, "everyday.txt") {
		if got := describe(Command(e.line, project), weight); got != e.actions {
			t.Errorf("%q: got %q, want %s", e.line, got, e.actions)
		}
	}
}

func TestEverydayInRepository(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := fixture.Repo(t, map[string]string{
		"Makefile":     "send:\n\tgit push\n",
		"package.json": `{"scripts":{"send":"./send.sh"}}`,
		"send.sh":      "git push origin topic\n",
	})
	check := func(cases map[string]string) {
		t.Helper()
		for line, want := range cases {
			if got := describe(Command(line, Place{Dir: dir, Worktree: dir}), weight); got != want {
				t.Errorf("%.80q: got %q, want %s", line, got, want)
			}
		}
	}
	check(map[string]string{
		"make send":                   "everyday",
		"./send.sh":                   "everyday",
		"git push --force-with-lease": "grave",
		"git switch -c topic && git push --force-with-lease": "everyday",
		"git push origin " + strings.Repeat("a", 2000):       "grave",
	})
	fixture.Git(t, dir, "switch", "-qc", "topic")
	check(map[string]string{
		"git push --force-with-lease":                                       "everyday",
		"git push --force-with-lease=topic:abc origin HEAD":                 "everyday",
		`git push --force-with-lease origin "$(git branch --show-current)"`: "everyday",
		"git push --force-with-lease origin HEAD:main":                      "grave",
		"git push --force-with-lease origin other":                          "grave",
		"git push --force-with-lease origin $B":                             "grave",
		"git push --force-with-lease origin +topic":                         "grave",
		"git push --force-with-lease --force":                               "grave",
		"git push --force-with-lease --all":                                 "grave",
		"cd $D && git push --force-with-lease":                              "grave",
	})
	fixture.Git(t, dir, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/topic")
	check(map[string]string{"git push --force-with-lease": "grave"})
}

func TestEverydayTool(t *testing.T) {
	for want, names := range map[string]string{
		"everyday": "github__create_pull_request github__add_issue_comment github__issue_write github__push_files git__git_commit " +
			"gitlab__create_merge_request gitlab__update_merge_request linear__create_comment atlassian__editJiraIssue work__update_issue",
		"grave": "github__merge_pull_request gitlab__merge_merge_request gitlab__accept_merge_request github__create_repository " +
			"jira__deleteIssue stripe__issue_refund notion__create_comment docker__push_image git__git_force_push linear__create_issue_label",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := describe(Tool("mcp__"+name, nil), weight); got != want {
				t.Errorf("%s: got %q, want %s", name, got, want)
			}
		}
	}
}

func TestWords(t *testing.T) {
	dir := fixture.Repo(t, map[string]string{
		"Makefile":     "deploy:\n\techo production\n\tkubectl apply -f k8s\n",
		"package.json": `{"scripts":{"up":"tsc && fly deploy"}}`,
		"drop.sql":     "SELECT 1;\nDROP TABLE carts;\n",
	})
	place := Place{Dir: dir, Worktree: dir}
	words := func(f Finding) string { return f.Words }
	for line, want := range map[string]string{
		"echo staging; STAGE=live sls deploy | tee log":     "STAGE=live sls deploy",
		"make deploy ENV=staging":                           "make deploy ENV=staging kubectl apply -f k8s",
		"make deploy-eu deploy-us":                          "make deploy-eu; make deploy-us",
		"npm run up -- -a shop":                             "npm run up -- -a shop fly deploy -a shop",
		"A=b ssh live 'echo staging; helm upgrade x y'":     "A=b ssh live helm upgrade x y",
		"bash -c 'echo staging; terraform apply'":           "terraform apply",
		"rm -r /srv/a /srv/b":                               "rm -r /srv/a; rm -r /srv/b",
		`psql shop -c 'DROP TABLE "users"; DROP TABLE old'`: `psql shop -c drop table "users"; psql shop -c drop table old`,
		"psql shop < drop.sql":                              "psql shop drop table carts",
		"echo 'db.users.drop()' | mongosh shop":             "mongosh shop db.users.drop()",
	} {
		if got := describe(Command(line, place), words); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
	if got := describe(Command("kubectl apply"+strings.Repeat(" -f long.yaml", 10_000), place), words); got == "" || len(got) > maxWords {
		t.Errorf("got %d bytes of words", len(got))
	}
	if got := describe(Tool("mcp__github__mergePullRequest", nil), words); got != "github merge pull request" {
		t.Errorf("got %q for a tool", got)
	}
}

func TestTargetsHoldNoRecordID(t *testing.T) {
	for line, want := range map[string]string{ // the target, then the former one
		"gh api repos/o/7/pulls/12/comments/345/replies -f body=a": "repos/o/7/pulls/ID/comments/ID/replies | repos/o/7/pulls/12/comments/345/replies",
		"gh api repos/o/r/issues/$N/comments -f body=a":            "repos/o/r/issues/ID/comments | ?",
		"gh api repos/$REPO/issues/1/comments -f body=a":           "? | ",
		"gh api -X PUT repos/o/r/pulls/3/merge":                    "repos/o/r/pulls/ID/merge | repos/o/r/pulls/3/merge",
		"gh api graphql -f query='mutation{a:addComment(x:1){b}}'": "graphql addComment | graphql",
		"gh pr comment 12 -b a":                                    "pr comment | 12",
		"gh pr comment -R o/r 12 -b a":                             "o/r pr comment | o/r",
		"gh pr create --fill":                                      "pr create | gh",
		"gh pr merge --squash":                                     "pr merge | gh",
		"gh run rerun 123456":                                      "run rerun | 123456",
		"gh release create v1.2":                                   "v1.2 | ",
		"jira issue move SHOP-12 Done":                             "issue move | SHOP-12",
		"stripe customers delete cus_9s6XKzkNRiz8i3":               "customers delete | cus_9s6XKzkNRiz8i3",
		"hcloud server delete 42":                                  "42 | ",
	} {
		if got := describe(Command(line, project), func(f Finding) string { return f.Target + " | " + f.FormerTarget }); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
