package check

import (
	"io/fs"
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
)

const (
	// maxTargets is how many packages or files a command names before it takes the whole project.
	maxTargets = 8
	// maxCommands is how many commands of each width are proposed.
	maxCommands = 12
)

// A suite is a project's tests.
type suite struct {
	dir        string
	runTargets string // takes targets
	runAll     string
}

func (s suite) inDir(command string) string {
	if s.dir == "." {
		return command
	}
	return redact.Line("(cd " + shell.Join([]string{"./" + s.dir}) + " && " + command + ")")
}

// commandFor runs the targets, of which an empty one stands for everything.
func (s suite) commandFor(targets []string) string {
	if len(targets) > maxTargets || slices.Contains(targets, "") {
		return s.inDir(s.runAll)
	}
	slices.Sort(targets)
	return s.inDir(s.runTargets + " " + redact.Line(shell.Join(targets)))
}

// propose gives what to run and what to read for the files, which come riskiest first.
func propose(root fs.FS, files []File, surfaces []config.Surface) (checks, wider, reopen []string) {
	checks, wider, reopen = []string{}, []string{}, []string{}
	p, targets := projects{files: root, listings: map[string][]string{}, suites: map[string]cachedSuite{}}, map[suite][]string{}
	var suites []suite
	for _, f := range files {
		if f.Before {
			continue
		}
		hasOwnCheck := false
		for _, s := range surfaces {
			if matchesGlobs(s.Paths, f.Path) {
				wider, hasOwnCheck = appendNew(wider, redact.Line(s.Check)), hasOwnCheck || s.Check != ""
				for _, document := range s.Reopen {
					reopen = appendNew(reopen, redact.Line(document))
				}
			}
		}
		if risk.IsDoc(f.Path) && !risk.IsFixture(f.Path) || matchesGlobs([]string{"node_modules", ".venv", "__pycache__", ".context", ".gitignore"}, f.Path) {
			continue
		}
		s, target := p.suiteFor(f.Path)
		if s.runAll == "" {
			continue
		}
		if targets[s] == nil {
			suites = append(suites, s)
		}
		if len(targets[s]) <= maxTargets && !slices.Contains(targets[s], target) {
			targets[s] = append(targets[s], target)
		}
		if f.Risk <= risk.Data && !hasOwnCheck {
			wider = appendNew(wider, p.widestCommand(s))
		}
	}
	for _, s := range suites[:min(len(suites), maxCommands)] {
		checks = appendNew(checks, s.commandFor(targets[s]))
	}
	wider = slices.DeleteFunc(wider, func(command string) bool { return slices.Contains(checks, command) })
	return checks, wider[:min(len(wider), maxCommands)], reopen
}
