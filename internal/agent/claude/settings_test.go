package claude

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func TestSettingsThatTurnHooksOff(t *testing.T) {
	const off, on, managedOnly = `{"disableAllHooks":true}`, `{"disableAllHooks":false}`, `{"allowManagedHooksOnly":true}`
	const user, project, local = ".claude/settings.json", "repo/.claude/settings.json", "repo/.claude/settings.local.json"
	type files map[string]string
	for name, c := range map[string]struct {
		files      files
		args, want string
	}{
		"none":                     {},
		"the user's":               {files: files{user: off}, want: "disableAllHooks in HOME/" + user},
		"BOM and CRLF":             {files: files{project: "\ufeff{\r\n\"disableAllHooks\": true\r\n}\r\n"}, want: project},
		"invalid":                  {files: files{user: `{"disableAllHooks":true`}},
		"the local file wins":      {files: files{project: off, local: on}},
		"a source that is skipped": {files: files{project: off}, args: "--setting-sources user"},
		"inline":                   {args: "--settings " + off, want: "disableAllHooks in --settings"},
		"a named file":             {files: files{"repo/ci.json": off}, args: "--settings ci.json", want: "ci.json"},
		"a flag wins":              {files: files{user: off}, args: "--settings " + on},
		"managed":                  {files: files{"managed.json": managedOnly}, want: "allowManagedHooksOnly"},
		"a managed key elsewhere":  {files: files{user: managedOnly}},
		"our plugin":               {files: files{user: `{"enabledPlugins":{"other":["1"],"reanchor@inline":false}}`}, want: "enabledPlugins"},
		"a variable":               {files: files{user: `{"env":{"CLAUDE_CODE_SAFE_MODE":"1"}}`}, want: "env.CLAUDE_CODE_SAFE_MODE"},
		"no plugins":               {files: files{"managed.json": `{"disableSideloadFlags":true}`}, want: "reanchor install claude"},
	} {
		home := t.TempDir()
		for path, text := range c.files {
			fixture.Write(t, filepath.Join(home, path), text)
		}
		setup := agent.Setup{Args: strings.Fields(c.args), Env: []string{"HOME=" + home}, Dir: filepath.Join(home, "repo")}
		err := checkSettings(readSettings(setup, []string{filepath.Join(home, "managed.json")}))
		if got := strings.ReplaceAll(fmt.Sprint(err), home, "HOME"); (err == nil) != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %q", name, got, c.want)
		}
	}
}
