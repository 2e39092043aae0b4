package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func TestSettingsThatTurnHooksOff(t *testing.T) {
	const off, on, user, project = "[features]\nhooks = false\n", "features.hooks = true\n", ".codex/config.toml", "repo/.codex/config.toml"
	const trusts = "[projects.'REPO']\ntrust_level = 'trusted'\n"
	type files map[string]string
	for name, c := range map[string]struct {
		files      files
		args, want string
	}{
		"none":                  {},
		"the user's":            {files: files{user: off}, want: "features.hooks in HOME/" + user},
		"BOM, CRLF, older name": {files: files{user: "\ufeff[features]\r\ncodex_hooks = false\r\n"}, want: "features.hooks"},
		"invalid":               {files: files{user: "[features"}},
		"enabled by a flag":     {files: files{user: off}, args: "--enable hooks"},
		"ignored by a flag":     {files: files{user: off}, args: "exec --ignore-user-config"},
		"a profile":             {files: files{user: on, ".codex/work.config.toml": off}, args: "-p work", want: "work.config.toml"},
		"a trusted project":     {files: files{user: trusts, project: off}, want: project},
		"an untrusted project":  {files: files{project: off}},
		"a project's word wins": {files: files{user: off + trusts, project: on}},
		"the system's":          {files: files{"etc/config.toml": off}, want: "etc/config.toml"},
		"managed":               {files: files{"etc/managed_config.toml": off}, args: "--enable hooks", want: "managed_config.toml"},
		"managed hooks only":    {files: files{"etc/requirements.toml": "allow_managed_hooks_only = true"}, want: "allow_managed_hooks_only"},
	} {
		home := t.TempDir()
		repo := filepath.Join(home, "repo")
		for path, text := range c.files {
			fixture.Write(t, filepath.Join(home, path), strings.ReplaceAll(text, "REPO", repo))
		}
		err := checkSettings(agent.Setup{Args: strings.Fields(c.args), Env: []string{"HOME=" + home}, Dir: repo}, filepath.Join(home, "etc"))
		if got := strings.ReplaceAll(fmt.Sprint(err), home, "HOME"); (err == nil) != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %q", name, got, c.want)
		}
	}
}
