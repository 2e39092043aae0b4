package weakening

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
)

const (
	conventionalTasks  = "test tests check ci verify lint typecheck test:unit test:all test:ci test-unit test-all unit-test unittest"
	conventionalScript = `^(?:(?:scripts?|bin|ci|tools|hack)/)?(?:run[-_]?)?(?:tests?|check|ci|verify)(?:\.(?:ba)?sh)?$`
)

func compareSteps(w Work) (findings []Finding) {
	commands := strings.Join(w.Commands, "\n")
	changed := filter(w.Changed, func(file string) bool {
		mayBeRun := strings.Contains(commands, path.Base(file)) || strings.Contains(file, "script")
		isScript := shell.InList(path.Ext(file), ".sh .bash") || path.Ext(file) == "" && mayBeRun
		return !risk.IsFixture(file) && (isScript || isMakefile(file) || path.Base(file) == "package.json" || pattern(conventionalScript).matches(file))
	})
	files := map[string]File{}
	for _, f := range w.read(changed) {
		files[f.Path] = f
	}
	if len(files) == 0 {
		return nil
	}
	read := func(file string) File {
		if _, known := files[file]; !known {
			files[file] = append(w.read([]string{file}), File{})[0]
		}
		return files[file]
	}
	isChanged := func(t task) bool { return read(t.file).Before != read(t.file).After }
	compare := func(run func(r *resolver) bool) {
		before := &resolver{read: func(file string) string { return read(file).Before }}
		after := &resolver{read: func(file string) string { return read(file).After }}
		if run(before) && run(after) && !before.unsure && !after.unsure {
			findings = append(findings, compareRuns(w, before, after, isChanged)...)
		}
	}
	for _, command := range w.Commands {
		compare(func(r *resolver) bool { r.runLine(command, shell.Command{Dir: "/"}, true); return true })
	}
	for _, file := range append(changed, "Makefile", "package.json") {
		names, dir := strings.Fields(conventionalTasks), path.Join("/", path.Dir(file))
		if pattern(conventionalScript).matches(file) {
			names, dir = []string{""}, "/"
		} else if !isMakefile(file) && path.Base(file) != "package.json" {
			continue
		}
		for _, name := range names {
			compare(func(r *resolver) bool { return r.runTask(task{file, name}, shell.Command{Dir: dir}, true) })
		}
	}
	return findings
}

// compareRuns reports the checks among the old steps that no new step does in full.
func compareRuns(w Work, before, after *resolver, isChanged func(task) bool) (findings []Finding) {
	// A new step that does something may have taken the place of an old one.
	const doesNothing = "echo printf true : exit cd set export mkdir rm cp cat tee sleep test [ grep tail head touch return ls pwd date git find"
	fresh := filter(after.steps, func(s step) bool {
		isInline := shell.InList(s.Program(), "node python python3 ruby") && shell.HasAnyArg(s.Args, "-e -c")
		onlyLists := shell.HasAnyArg(s.Args, "-list --list --listTests --collect-only --co --dry-run --version --help")
		wasThere := slices.ContainsFunc(before.steps, func(old step) bool { return old.Program() == s.Program() && old.tool == s.tool })
		return !shell.InList(s.Program(), doesNothing) && !isInline && !onlyLists && !wasThere
	})
	for _, old := range before.steps {
		same := filter(after.steps, func(s step) bool { return s.tool == old.tool })
		isReplaced := slices.ContainsFunc(fresh, func(s step) bool { return s.tool == "" || runsTests(s) || !runsTests(old) })
		var what string
		switch {
		case old.tool == "" || isBuild(old) || len(same) == 0 && isReplaced:
		case len(same) == 0:
			what = "check that no longer runs " + old.tool
		case old.proven && !after.handlesStatus && !slices.ContainsFunc(same, func(s step) bool { return s.proven }):
			what = "check that now ignores a failure of " + old.tool
		case selectsLess(w, old, same, before.steps, after.steps) && !slices.ContainsFunc(fresh, runsTests):
			what = "check that now selects less for " + old.tool
		}
		if what == "" {
			continue
		}
		// The cause is in the step's own file, in one that leads to it, or else in one that a Makefile includes.
		causes := append([]task{old.tasks[len(old.tasks)-1]}, filter(old.tasks, isChanged)...)
		cause := causes[len(causes)-1]
		findings = append(findings, Finding{cause.file, 0, config.FindingNarrowedCheck, what, cause.name})
	}
	return findings
}

func runsTests(s step) bool {
	return pattern(`test|jest|mocha|rspec|phpunit|^(?:ava|tox|nox|bats|mvnw?|gradlew?|rake)\b`).matches(s.tool + " " + s.Args[min(1, len(s.Args)-1)].Text)
}

func isBuild(s step) bool {
	return pattern(`\b(?:build|compile|install|package|assemble)\b`).matches(s.tool) || s.tool == s.Program() && shell.HasAnyArg(s.Args, "build")
}
