package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/store"
)

const configCheck check = "config"

func checkConfig(dir string) []Finding {
	root := store.Worktree(dir)
	_, warnings := config.Load(root)
	var findings []Finding
	for _, warning := range warnings {
		findings = append(findings, judgeWarning(warning))
	}
	for _, path := range config.Trustable(root) {
		if path != config.ProjectFile(root) && !missing(path) && !config.TrustedNow(path) {
			findings = append(findings, configCheck.finding(Warning, "%s is not trusted, and is not used", path).withFix("Read it, then run `reanchor trust`."))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	files := slices.DeleteFunc([]string{filepath.Join(config.UserDir(), "config.yaml"), config.ProjectFile(root)}, func(path string) bool {
		return !filepath.IsAbs(path) || missing(path)
	})
	if len(files) == 0 {
		return []Finding{configCheck.finding(OK, "no file; the defaults apply")}
	}
	return []Finding{configCheck.finding(OK, "%s", strings.Join(files, ", "))}
}

// judgeWarning goes by the words of config.Load, to which nothing is fatal.
func judgeWarning(warning string) Finding {
	switch {
	case strings.Contains(warning, "the file is ignored"):
		return configCheck.finding(Failed, "%s", warning).withFix("Mend the file, or move it away: none is needed.")
	case strings.Contains(warning, "`reanchor trust`"):
		return configCheck.finding(Warning, "%s", warning)
	}
	return configCheck.finding(Warning, "%s", warning).withFix("Correct that line, or remove it.")
}
