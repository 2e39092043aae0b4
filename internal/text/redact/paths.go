package redact

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/ignore"
	"reanchor/internal/text/textfile"
)

const maxIgnoreFile = 1 << 20

// Paths decides which files must not be shown. Its zero value applies only the built-in list. Patterns have the
// syntax of .gitignore and ignore letter case.
type Paths struct {
	// Each source has its own list, so that a ! in one cannot undo another.
	excludes []ignore.List
	include  ignore.List
}

// NewPaths combines the configured patterns with the agents' ignore files in root.
func NewPaths(root string, exclude, include []string) Paths {
	p := Paths{excludes: []ignore.List{ignore.Parse(exclude)}, include: ignore.Parse(include)}
	for _, lines := range IgnoreFiles(root) {
		p = p.Excluding(lines)
	}
	return p
}

// IgnoreFiles returns the lines of each file in root in which people list what an agent must not see.
func IgnoreFiles(root string) (files [][]string) {
	for _, name := range []string{".clineignore", ".aiderignore", ".geminiignore", ".cursorignore"} {
		if lines := readLines(filepath.Join(root, name)); lines != nil {
			files = append(files, lines)
		}
	}
	return files
}

// Excluding adds the lines of one more such file.
func (p Paths) Excluding(patterns []string) Paths {
	p.excludes = append(slices.Clip(p.excludes), ignore.Parse(patterns))
	return p
}

// Hidden reports whether the file at rel, a path from the root, may be named but not shown.
func (p Paths) Hidden(rel string) bool {
	return p.excluded(rel) || holdsSecrets(rel) && !p.include.Match(rel)
}

// Included reports whether the user asked to see rel although a built-in list
// would hide or summarise it. Exclusion wins.
func (p Paths) Included(rel string) bool {
	return p.include.Match(rel) && !p.excluded(rel)
}

func (p Paths) excluded(rel string) bool {
	return slices.ContainsFunc(p.excludes, func(l ignore.List) bool { return l.Match(rel) })
}

func holdsSecrets(rel string) bool {
	rel = text.LowerASCII(path.Clean(rel))
	base, rooted := path.Base(rel), "/"+rel
	if text.HasAnySuffix(base, ".example", ".sample", ".template", ".dist", ".pub") || text.ContainsAny(base, ".example.", ".sample.") {
		return false
	}
	for _, backup := range []string{"~", ".bak", ".backup", ".old", ".orig", ".swp"} {
		base = strings.TrimSuffix(base, backup)
	}
	switch base {
	case ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials",
		".dockercfg", ".s3cfg", ".boto", ".dev.vars", ".vault-token", ".secrets", "kubeconfig", "credentials", "auth.json":
		return true
	}
	for _, prefix := range []string{".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(base, prefix) {
			return true
		}
	}
	switch path.Ext(base) {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", ".ovpn",
		".tfstate", ".tfvars", ".kubeconfig", ".secret":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".properties", ".conf", ".xml", ".csv":
		inSecrets := text.ContainsAny(rooted, "/secrets/", "/.secrets/")
		if inSecrets || text.ContainsAny(base, "secret", "credentials", "service-account", "service_account", ".tfvars.") {
			return true
		}
	}
	return text.ContainsAny(rooted, "/.ssh/", "/.gnupg/", "/.aws/", "/.kube/config", "/.docker/config.json")
}

// readLines returns nil for a missing file, a FIFO or a device.
func readLines(name string) []string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := textfile.Read(name, maxIgnoreFile)
	if err != nil {
		return []string{"*"} // Its patterns are unknown, so hide everything.
	}
	return strings.Split(content, "\n")
}
