package redact

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/ignore"
)

// Paths decides which files must not be shown. Its zero value applies only the built-in list. Patterns have the
// syntax of .gitignore and ignore letter case.
type Paths struct {
	// Each source has its own list, so that a ! in one cannot undo another.
	excludes []ignore.List
	include  ignore.List
	files    *ignoreFiles
	isHidden func(rel string) bool
}

// NewPaths combines the configured patterns with the agents' ignore files in root, below it and above it. With an
// empty root it reads no files.
func NewPaths(root string, exclude, include []string) Paths {
	p := Paths{excludes: []ignore.List{ignore.Parse(exclude)}, include: ignore.Parse(include)}
	if root != "" {
		p.files = &ignoreFiles{root: root}
	}
	return p
}

// Hiding sets a test for further files to exclude.
func (p Paths) Hiding(isHidden func(rel string) bool) Paths {
	p.isHidden = isHidden
	return p
}

// Excluding adds the lines of one more ignore file.
func (p Paths) Excluding(patterns []string) Paths {
	p.excludes = append(slices.Clip(p.excludes), ignore.Parse(patterns))
	return p
}

// Hidden reports whether the file at rel, a path from the root, may be named but not shown.
func (p Paths) Hidden(rel string) bool {
	return p.Excluded(rel) || holdsSecrets(rel) && !p.include.Match(rel)
}

// Included reports whether the user asked to see rel although a built-in list
// would hide or summarise it. Exclusion wins.
func (p Paths) Included(rel string) bool {
	return p.include.Match(rel) && !p.Excluded(rel)
}

// Excluded reports whether the user has hidden rel, as opposed to the built-in list.
func (p Paths) Excluded(rel string) bool {
	return anyMatches(p.excludes, rel) || p.files != nil && p.files.match(path.Clean(rel)) || p.isHidden != nil && p.isHidden(path.Clean(rel))
}

// IsSecretFileName reports whether a word is a secret file by its form alone. It is false for one that is as likely a
// field, a package or a test: ".key", "process.env", "credentials", "./internal/secrets", "TestSecret/empty".
func IsSecretFileName(word string) bool {
	word = text.LowerASCII(path.Clean(word))
	base, ext := path.Base(word), path.Ext(word)
	switch {
	case !holdsSecrets(word):
		return false
	case hasSecretName(base) && base != "credentials" && base != "kubeconfig", isInSecretDir(word):
		return true
	case ext == "":
		return path.IsAbs(word) && strings.Contains(word, "/secrets/") // as containers mount them
	case strings.Contains(word, "/"):
		return true
	case word[0] == '.':
		return false
	case ext == ".env":
		return !text.InList(strings.TrimSuffix(base, ext), "process import.meta os deno bun rails request req ctx c self this", ' ')
	}
	return ext != ".key" && ext != ".secret"
}

func holdsSecrets(rel string) bool {
	rel = text.LowerASCII(path.Clean(rel))
	base := path.Base(rel)
	if text.HasAnySuffix(base, ".example", ".sample", ".template", ".dist", ".pub") || text.ContainsAny(base, ".example.", ".sample.") {
		return false
	}
	for _, backup := range []string{"~", ".bak", ".backup", ".old", ".orig", ".swp"} {
		base = strings.TrimSuffix(base, backup)
	}
	switch path.Ext(base) {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", ".ovpn",
		".tfstate", ".tfvars", ".kubeconfig", ".secret":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".properties", ".conf", ".xml", ".csv":
		inSecrets := text.ContainsAny("/"+rel, "/secrets/", "/.secrets/")
		if inSecrets || text.ContainsAny(base, "secret", "credentials", "service-account", "service_account", ".tfvars.") {
			return true
		}
	}
	return hasSecretName(base) || isInSecretDir(rel)
}

func hasSecretName(base string) bool {
	switch base {
	case ".env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials",
		".dockercfg", ".s3cfg", ".boto", ".dev.vars", ".vault-token", ".secrets", "kubeconfig", "credentials", "auth.json":
		return true
	}
	return text.HasAnyPrefix(base, ".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
}

func isInSecretDir(rel string) bool {
	return text.ContainsAny("/"+rel, "/.ssh/", "/.gnupg/", "/.aws/", "/.kube/config", "/.docker/config.json")
}
