package redact

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

const body = "q7Rv2LmX9zKp4TnB8wYc3HdF6jGs1QaE5uZo"

func TestTextMasks(t *testing.T) {
	keyLine := body + body[:28]
	for template, secret := range map[string]string{
		"use § now": "ghp_" + body, "jwt §.": "eyJ" + body + ".eyJa.b1", "postgres://app:§@db/x": "p@ss",
		"https://h/?a=1&token=§&b=2": "abc", "Authorization: Bearer §": "abc", "Cookie: §": "a=b; c=d",
		"login --password § -v": "swordfish", "curl -u me:§ url": "pw", "mysql -u root -p§ db": "pw",
		"DB_PASSWORD=§ make": "swordfish", "+  password: §\r\n": "swordfish", `{"apiKey": "§"}`: "abc123",
		`{\"password\":\"§\"}`: "two words", "+-----BEGIN PRIVATE KEY-----\n+§\n+-----END PRIVATE KEY-----\n": keyLine,
		"@@ -3 +3 @@\n-§\n": keyLine,
	} {
		in, want := strings.Replace(template, "§", secret, 1), strings.Replace(template, "§", mask, 1)
		if got := Text(in); got != want || Text(got) != got {
			t.Errorf("Text(%q) = %q, then %q", in, got, Text(got))
		}
		for i := range in {
			Text(in[:i]) // cut anywhere, it must not panic
		}
	}
}

func TestTextKeepsOrdinaryText(t *testing.T) {
	for _, s := range []string{
		"token := next()", `password = os.Getenv("DB_PASSWORD")`, "fix the password reset", "--- PASS: TestX (0.1s)",
		"commit 3f786850e387550fdab836ed7e6dc881de23001b", "123e4567-e89b-12d3-a456-426614174000", "TOKEN=$TOKEN",
		"connect(password=password)", "max_tokens: 4096", "password: string;", "ssh://git@host/x", "mkdir -p a",
	} {
		if got := Text(s); got != s {
			t.Errorf("Text(%q) = %q", s, got)
		}
	}
}

func TestArgs(t *testing.T) {
	got := Args([]string{"x", "--password", "a b", "--token=c d", "-c", "PASSWORD=pw1 make all"})
	if want := []string{"x", "--password", mask, "--token=" + mask, "-c", "PASSWORD=" + mask + " make all"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSecret(t *testing.T) {
	for line, want := range map[string]bool{"ghp_" + body: true, "ghp_" + strings.Repeat("x", 36): false, "password=hunter2": false} {
		if _, got := Secret(line); got != want {
			t.Errorf("Secret(%q) = %v", line, got)
		}
	}
}

func TestLine(t *testing.T) {
	if got := Line("\x1b[31ma\x1b]0;title\a\u202eb\r\n\t\xff\x1b"); got != "ab\\n\t\ufffd" {
		t.Errorf("got %q", got)
	}
}

func TestHidden(t *testing.T) {
	root := t.TempDir()
	fixture.Write(t, filepath.Join(root, ".cursorignore"), "\ufeffprivate/\r\n*.csv\r\n!ok.csv\r\n!/plan\r\n")
	p := NewPaths(root, []string{"/plan"}, []string{"test.pem", "plan"})
	for rel, want := range map[string]bool{
		"a/.ENV.local": true, ".env.example": false, "a/private/b": true, "a.csv": true, "ok.csv": false,
		"plan": true, "a/plan": false, "test.pem": false, "real.pem": true, "secret.go": false,
	} {
		if p.Hidden(rel) != want {
			t.Errorf("Hidden(%q) = %v", rel, !want)
		}
	}
}

func BenchmarkText(b *testing.B) {
	for b.Loop() {
		Text("go test ./internal/... -run TestToken && git status --short")
	}
}
