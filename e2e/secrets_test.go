package e2e

import (
	"os"
	"strings"
	"testing"
)

// shownTexts returns all that reanchor shows or stores of a run that has ended after one compaction.
func (w *workspace) shownTexts() []namedText {
	w.reanchor("handoff", "-y")
	return []namedText{
		w.briefs(1)[0], w.reportText("--html"), w.file(w.journalPath()), w.file(".context/handoff.md"), w.output("recall", "l"),
	}
}

func TestExcludedFilesStayOutWhereverTheirRuleLies(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write(".cursorignore", "\xff\xfe"+strings.Join(strings.Split("private/\r\n", ""), "\x00")+"\x00")
		w.write("web/.cursorignore", "*.csv\n")
		w.write("private/plan.md", "A lowlands plan.\n")
		w.write("web/clients.csv", "name\n")
		w.must(os.Symlink("private/plan.md", w.resolve("link.md")))
		w.commit()
		w.write("../edit.sh", "echo 'lowlands' | tee -a private/plan.md >> web/clients.csv; echo 'an own line' >> app.txt\n")
		w.model.Play(sh("sh ../edit.sh"), sh("cat link.md; exit 3"), compaction())
		w.headless(goal)

		w.briefs(1)[0].has("private/plan.md (not shown: secret or excluded)", "web/clients.csv (not shown: secret or excluded)", "+an own line",
			"the command names link.md")
		for _, shown := range w.shownTexts() {
			shown.lacks("lowlands")
		}
	})
}

func TestFilteredFilesAreOnlyNamed(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("../pointer.sh", `cat > ../content; echo 'version https://git-lfs.github.com/spec/v1'
			echo "oid sha256:$( (sha256sum || shasum -a 256) < ../content | cut -c-64)"; echo size $(wc -c < ../content)`)
		w.git("config", "filter.crypt.clean", "tr a-z n-za-m")
		w.git("config", "filter.lfs.clean", "sh ../pointer.sh")
		w.write(".gitattributes", "*.yml filter=crypt\n*.csv filter=lfs\n")
		for _, name := range []string{"prod.yml", "same.yml", "edited.csv", "touched.csv"} {
			w.write(name, "lowlands: 1\n")
		}
		w.commit()
		w.write("../edit.sh", "echo 'lowlands: 2' | tee -a prod.yml >> edited.csv; touch touched.csv\n")
		w.model.Play(sh("sh ../edit.sh"), sh("cat prod.yml; exit 3"), compaction())
		w.headless(goal)

		w.briefs(1)[0].section("Repository").has("prod.yml (not shown: secret or excluded)", "edited.csv (not shown: stored through a git filter)")
		for _, shown := range w.shownTexts() {
			shown.lacks("lowlands", "same.yml", "touched.csv")
		}
	})
}

func TestTheWorktreesOfABareRepositoryAreFollowed(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.git("clone", "-q", "--bare", ".", "../top/.bare")
		w.write("../top/.git", "gitdir: ./.bare\n")
		w.repo = w.path("top")
		w.git("worktree", "add", "-q", "-b", "fix", "fix")
		w.write("fix/app.txt", "the person's line\n")
		w.model.Play(sh("git -C fix checkout -- ."), sh("echo 'an own line' >> fix/app.txt"), compaction(), sh("echo fixed >> fix/app.txt"), claimDone())
		r := w.tryHeadless(goal, "--verify", "grep -q fixed app.txt")

		w.wantExit(r, 0)
		w.briefs(1)[0].section("Repository").has(w.path("top/fix"), "modified app.txt", "+an own line").lacks("deleted")
		w.reportText().has("verified", w.path("top/fix"), "reanchor restore").lacks("deleted")
	})
}

func TestSecretsThatAreNamedAreMasked(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("../settings", "- name: DB_PASSWORD\n  value: lowlands\nENV DB_PASSWORD lowlands\nconst apiKey: string = 'lowlands7'\n"+
			"getenv('DB_PASSWORD', 'lowlands')\npassword: lowlands.rain\nALTER USER app PASSWORD 'lowlands';\n")
		w.model.Play(sh("cp ../settings setup.txt"), sh("docker() { return 3; }; echo lowlands | docker login --password-stdin"), compaction())
		w.headless("Set it up with my api key: lowlands7", "--notify", "true https://example.invalid/lowlands7q2")

		w.briefs(1)[0].has("my api key: [masked]", "+  value: [masked]", "+ENV DB_PASSWORD [masked]", "PASSWORD '[masked]';", "echo [masked] | docker login")
		for _, shown := range w.shownTexts() {
			shown.lacks("lowlands")
		}
	})
}

func TestAFailureAndANumberAreShownThoughAWordLooksSecret(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		for _, program := range []string{"go", "pytest", "jq"} {
			w.writeScript("../stubs/"+program, "#!/bin/sh\necho \"$2: "+program+" went wrong\"; exit 5\n")
		}
		w.write("../status.sh", "true\n")
		stubs := w.path("stubs")
		w.model.Play(sh(stubs+"/go test TestSecretRotation"), sh(stubs+"/pytest -k credentials"), sh("sh ../status.sh | "+stubs+"/jq -r .key"), compaction())
		w.headless("Set MAX_TOKEN=8192")

		w.briefs(1)[0].has("Set MAX_TOKEN=8192", "TestSecretRotation: go went wrong", "credentials: pytest went wrong", ".key: jq went wrong").
			lacks("not shown", "[masked]")
	})
}
