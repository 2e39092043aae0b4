package risk

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/ignore"
)

// Level orders files by risk. The riskiest is the smallest. Zero means not set.
type Level int

const (
	Money      Level = iota + 1
	Auth             // and privacy
	Deploy           // and production
	Data             // schemas, migrations, storage
	Runtime          // caches, queues, jobs, configuration
	UserFacing       // screens, messages, public interfaces
	Code             // nothing in the path stands out
	Docs             // and tests
)

var levelNames = [...]string{"money", "auth", "deploy", "data", "runtime", "user-facing", "code", "docs"}

func (l Level) String() string {
	if l < Money || l > Docs {
		return fmt.Sprintf("level(%d)", int(l))
	}
	return levelNames[l-Money]
}

func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name in any letter case.
func (l *Level) UnmarshalText(text []byte) error {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(text))), "_", "-")
	i := slices.Index(levelNames[:], name)
	if i < 0 {
		return fmt.Errorf("unknown risk level %q: use one of %s", text, strings.Join(levelNames[:], ", "))
	}
	*l = Money + Level(i)
	return nil
}

// A Surface is a part of a project with a configured level.
type Surface struct {
	Name  string   `json:"name"`
	Paths []string `json:"paths"`
	Level Level    `json:"level"`
}

// Matches reports whether a glob matches file or a directory above it. One without a slash matches at any depth.
func (s Surface) Matches(file string) bool {
	return slices.ContainsFunc(s.Paths, func(glob string) bool { return ignore.MatchGlob(glob, file) })
}

// Rank returns the riskiest level among the surfaces that match file. Without one, tests and documents are Docs,
// and other files are ranked by the words in their path.
func Rank(file string, extra []Surface) Level {
	level, configured := Docs, false
	for _, s := range extra {
		if s.Level != 0 && s.Matches(file) {
			level, configured = min(level, s.Level), true
		}
	}
	if configured || IsDoc(file) || IsTest(file) {
		return level
	}
	level = Code
	previous := ""
	for word := range pathWords(file) {
		level = min(level, levelOfWord(word), levelOfWord(strings.TrimSuffix(word, "s")), levelOfPair(previous, word))
		previous = word
	}
	return level
}

func levelOfWord(word string) Level {
	switch word {
	case "billing", "payment", "pay", "payout", "payroll", "paywall", "invoice", "invoicing", "checkout", "price", "pricing",
		"refund", "charge", "subscription", "stripe", "paypal", "wallet", "ledger", "tax", "taxes", "money", "currency",
		"purchase", "coupon", "discount":
		return Money
	case "auth", "authn", "authz", "oauth", "authenticate", "authentication", "authenticator", "authorize", "authorization",
		"login", "logout", "signin", "signup", "password", "passwd", "credential", "secret", "permission", "rbac", "acl", "iam",
		"jwt", "sso", "saml", "oidc", "mfa", "csrf", "session", "security", "crypto", "encryption", "privacy", "pii", "gdpr", "consent":
		return Auth
	case "deploy", "deployment", "prod", "production", "release", "infra", "infrastructure", "terraform", "tf", "tfvars",
		"helm", "kubernetes", "k8s", "kustomization", "ansible", "docker", "dockerfile", "containerfile", "procfile",
		"jenkinsfile", "ci", "circleci", "nginx", "serverless", "vercel", "netlify", "goreleaser":
		return Deploy
	case "migration", "migrate", "schema", "sql", "db", "database", "prisma", "alembic", "model", "seed", "backfill",
		"backup", "storage", "etl", "data":
		return Data
	case "cache", "queue", "worker", "job", "cron", "scheduler", "daemon", "state", "store", "runtime", "redis", "kafka",
		"config", "configuration", "setting", "env", "middleware", "server":
		return Runtime
	case "ui", "frontend", "component", "view", "page", "screen", "template", "locale", "i18n", "l10n", "translation",
		"email", "notification", "api", "route", "cli", "html", "css", "scss", "jsx", "tsx", "vue", "svelte":
		return UserFacing
	}
	return Code
}

func levelOfPair(first, second string) Level {
	switch {
	case first == "sign" && (second == "in" || second == "up"), first == "api" && (second == "key" || second == "keys"),
		second == "token" && (first == "access" || first == "refresh"):
		return Auth
	case first == "github" && second == "workflows":
		return Deploy
	}
	return Code
}

// pathWords yields the lower-cased words of a path: HTTPAuth2/pay_out has http, auth, pay and out.
// A digit between letters stays, for k8s and i18n.
func pathWords(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		lower := func(i int) bool { return i < len(file) && ('a' <= file[i] && file[i] <= 'z' || file[i] >= 0x80) }
		upper := func(i int) bool { return i < len(file) && 'A' <= file[i] && file[i] <= 'Z' }
		digit := func(i int) bool { return i < len(file) && '0' <= file[i] && file[i] <= '9' }
		start := 0
		for i := 0; i <= len(file); i++ {
			separator := !lower(i) && !upper(i) && !digit(i)
			startsWord := upper(i) && i > start && (!upper(i-1) || lower(i+1))
			if !separator && !startsWord {
				continue
			}
			if word := strings.Trim(file[start:i], "0123456789"); word != "" && !yield(strings.ToLower(word)) {
				return
			}
			start = i
			if separator {
				start++
			}
		}
	}
}

// IsTest reports whether file is a test or a test's fixture.
func IsTest(file string) bool {
	base := path.Base(file)
	stem := strings.TrimSuffix(base, path.Ext(base))
	if text.HasAnySuffix(stem, "Test", "Tests") {
		return true
	}
	stem = strings.ToLower(stem)
	return text.HasAnySuffix(stem, "_test", ".test", "-test", "_tests", ".tests", "_spec", ".spec", ".cy") ||
		strings.HasPrefix(stem, "test_") || slices.Contains([]string{"conftest", "tests", "test"}, stem) ||
		inDirNamed(file, "test", "tests", "__tests__", "__mocks__", "__snapshots__", "testdata", "spec", "e2e", "cypress")
}

// IsFixture reports whether file is a sample that tests read, which may hold anything.
func IsFixture(file string) bool {
	return inDirNamed(file, "testdata", "fixtures", "__fixtures__", "__snapshots__") ||
		text.HasAnySuffix(strings.ToLower(file), ".txtar", ".golden", ".snap", ".patch", ".diff")
}

// IsDoc reports whether file is prose or an illustration of it. Code and
// configuration are not, even under docs/, since a check can depend on them.
func IsDoc(file string) bool {
	base := strings.ToLower(path.Base(file))
	ext := path.Ext(base)
	switch ext {
	case ".md", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc":
		return true
	case "", ".txt":
		switch strings.TrimSuffix(base, ext) {
		case "readme", "license", "licence", "copying", "notice", "authors", "contributors",
			"contributing", "changelog", "changes", "notes", "todo":
			return true
		}
		isBuildInput := strings.HasPrefix(base, "requirements") || base == "cmakelists.txt"
		return ext != "" && !isBuildInput && inDirNamed(file, "doc", "docs")
	case ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".html":
		return inDirNamed(file, "doc", "docs")
	}
	return false
}

// Generated reports whether file is a lock file, or vendored, generated or minified code.
func Generated(file string) bool {
	base := strings.ToLower(path.Base(file))
	switch base {
	case "go.sum", "go.work.sum", "npm-shrinkwrap.json", "package.resolved":
		return true
	}
	return text.HasAnySuffix(base, ".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl",
		".min.js", ".min.mjs", ".min.css", ".bundle.js", ".js.map", ".css.map",
		".pb.go", ".pb.gw.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", "_gen.go", ".gen.go", ".gen.ts",
		"_generated.go", ".g.dart", ".freezed.dart", ".designer.cs", ".pyc") ||
		strings.Contains(base, ".generated.") || strings.HasPrefix(base, "zz_generated") ||
		inDirNamed(file, "vendor", "node_modules", "third_party", "bower_components", "generated", "__generated__",
			"__pycache__", "dist", ".next", ".venv", "site-packages")
}

func inDirNamed(file string, dirs ...string) bool {
	parent, _ := path.Split(file)
	for dir := range strings.SplitSeq(strings.ToLower(parent), "/") {
		if slices.Contains(dirs, dir) {
			return true
		}
	}
	return false
}
