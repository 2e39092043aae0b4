package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/testkit/fixture"
)

func inUTF16(s string) (encoded string) {
	for _, unit := range utf16.Encode([]rune(s)) {
		encoded += string([]byte{byte(unit), byte(unit >> 8)})
	}
	return encoded
}

// newHiderProject returns a repository inside a workspace, with another repository beside it.
func newHiderProject(t *testing.T) string {
	workspace := fsutil.Resolve(t.TempDir())
	for name, content := range map[string]string{
		".cursorignore": "app/from-above/\n*.dump\n", ".aiderignore": "app/\n", "other/.git/HEAD": "", "other/.geminiignore": "plans/\n",
		"app/.git/HEAD": "", "app/.cursorignore": inUTF16("\ufeffprivate/\r\n東京.txt\r\n"), "app/.clineignore": inUTF16("no-bom/\r\n"),
		"app/.aiderignore": "donn\xe9es/\n", "app/web/[id]/.cursorignore": "# notes\r*.csv\r!open.csv\r/top.txt\rdocs/old/\r",
		"app/ops/.gitattributes": "*.yml filter=git-crypt\n*.bin filter=lfs\n", "app/ops/prod.yml": "", "app/private/a.md": "", "app/.env": "",
		"app/internal/secrets/a.go": "", "app/pkg/credentials/a.go": "", "app/deploy/credentials": "", "app/server.key": "",
	} {
		fixture.Write(t, filepath.Join(workspace, name), content)
	}
	for link, target := range map[string]string{"app/link.md": "private/a.md", "app/linked": "private", "app/settings": ".env", "shortcut": "app"} {
		fixture.Must(t, os.Symlink(target, filepath.Join(workspace, link)))
	}
	return filepath.Join(workspace, "app")
}

func TestFilesAreHiddenWhereverTheirRuleLies(t *testing.T) {
	root := newHiderProject(t)
	c := Config{Exclude: List{"/plan", "tmp/"}, Include: List{"*.yml"}}
	for want, paths := range map[bool]string{
		true: `private/a.md 東京.txt no-bom/a données/a web/[id]/a.csv web/[id]/x/a.csv web/[id]/top.txt web/[id]/docs/old/a from-above/a a.dump
			ops/prod.yml link.md linked/a.md linked/gone.md settings ../shortcut/plan ../other/plans/a ../b.dump ~/.ssh/config`,
		false: `main.go a.csv web/a.csv web/[id]/open.csv web/[id]/x/top.txt web/[id]/x/docs/old/a plans/a ops/a.bin prod.yml /tmp/a.go /`,
	} {
		for _, dir := range []string{root, filepath.Join(root, "../shortcut")} {
			for path := range strings.FieldsSeq(paths) {
				if c.Hider(dir).Hides(path) != want {
					t.Errorf("in %s, Hides(%q) = %v", dir, path, !want)
				}
			}
		}
	}
}

func TestOnlyAFileWithholdsAnOutput(t *testing.T) {
	hider := Config{Exclude: List{"test"}}.Hider(newHiderProject(t))
	const output = "TestSecretRotation: failed\ncredentials: none\nprocess.env: empty\n./internal/secrets: no tests"
	for _, command := range []string{
		"go test -run TestSecretRotation", "go test -run 'TestSecret/expired' ./internal/secrets ./pkg/credentials", "pytest -k credentials",
		"jq .key a.json", "jq -r .data.secret a.json", "node -e 'console.log(process.env)'", "cd internal/secrets && go test", "npm test",
		"kubectl get secrets", "git config user.key", "cargo test -p secret-store", "go test example.com/app/secrets", "wc ops/a.bin",
	} {
		if got := hider.CommandOutput(output, command); got != output {
			t.Errorf("the output of %q became %q", command, got)
		}
	}
	for _, command := range []string{
		"cat .env", "./load settings", "./load link.md", "diff linked/a.md b", "yq . ops/prod.yml", "openssl rsa -in server.key", "cd deploy && ./load credentials",
		"cat gone.key", "ssh host cat .env.prod", "docker exec db cat /run/secrets/db", "git show HEAD:private/gone.md", "./load ~/.aws/config",
		"./load certs/gone.key", "./load gone.pem", "./load serv*", "grep -rh x private", "cd private && ./run",
	} {
		if got := hider.CommandOutput(output, command); !strings.HasPrefix(got, "(not shown: the command names ") {
			t.Errorf("the output of %q is %q", command, got)
		}
	}
	got := hider.Output("link.md:1:a\nlink.md-2-b\nops/prod.yml:c\nmain.go:1:d")
	if want := "link.md: (not shown)\nlink.md: (not shown)\nops/prod.yml: (not shown)\nmain.go:1:d"; got != want {
		t.Errorf("got %q", got)
	}
}
