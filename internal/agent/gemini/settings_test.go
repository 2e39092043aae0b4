package gemini

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func TestSettingsThatTurnHooksOff(t *testing.T) {
	const user, project, system = ".gemini/settings.json", "repo/.gemini/settings.json", "etc/settings.json"
	const enablement = ".gemini/extensions/extension-enablement.json"
	const off, on, sandbox = `{"hooksConfig": {"enabled": false}}`, `{"hooksConfig": {"enabled": true}}`, `{"tools": {"sandbox": "docker"}}`
	type files map[string]string
	for name, test := range map[string]struct {
		files           files
		args, env, want string
	}{
		"none":                  {},
		"invalid":               {files: files{user: `{"broken`}},
		"BOM, CRLF and comment": {files: files{user: "\ufeff{\r\n// why\r\n\"hooksConfig\": {\"enabled\": false}}"}, want: "hooksConfig.enabled"},
		"the project wins":      {files: files{user: off, project: on}},
		"the system wins":       {files: files{project: on, system: off}, want: system},
		"the system's defaults": {files: files{"etc/system-defaults.json": off}, want: "system-defaults.json"},
		"ours disabled":         {files: files{user: `{"hooksConfig": {"disabled": ["reanchor"]}}`}, want: "hooksConfig.disabled"},
		"another disabled":      {files: files{user: `{"hooksConfig": {"disabled": ["other"]}}`}},

		"a list of extensions":  {files: files{system: `{"security": {"allowedExtensions": ["^https://"]}}`}, want: "allowedExtensions"},
		"an empty list":         {files: files{user: `{"security": {"allowedExtensions": []}}`}},
		"extension disabled":    {files: files{enablement: `{"reanchor": {"overrides": ["!HOME/*"]}}`}, want: enablement},
		"enabled again here":    {files: files{enablement: `{"reanchor": {"overrides": ["!HOME/*", "HOME/repo/"]}}`}},
		"disabled elsewhere":    {files: files{enablement: `{"reanchor": {"overrides": ["!HOME/re/*"]}, "other": {"overrides": ["!/*"]}}`}},
		"disabled, but with -e": {files: files{enablement: `{"reanchor": {"overrides": ["!/*"]}}`}, args: "-e mine"},

		"a sandbox":            {files: files{user: sandbox}, want: "tools.sandbox"},
		"a sandbox turned off": {files: files{user: `{"tools": {"sandbox": {"enabled": false}}}`}},
		"a flag overrides it":  {files: files{user: sandbox}, args: "--no-sandbox"},
		"already inside":       {files: files{user: sandbox}, env: "SANDBOX=docker"},
		"the variable":         {env: "GEMINI_SANDBOX=true", want: "GEMINI_SANDBOX"},
		"in a .env file":       {files: files{".gemini/.env": "\ufeffA=1\r\nexport GEMINI_SANDBOX = \"podman\"\r\n"}, want: ".gemini/.env"},
		"in a comment":         {files: files{"repo/.env": "# GEMINI_SANDBOX=true\n"}},
		"a nearer .env file":   {files: files{".env": "GEMINI_SANDBOX=1\n", "repo/.env": "A=1\n"}},
	} {
		home := t.TempDir()
		for path, text := range test.files {
			fixture.Write(t, filepath.Join(home, path), strings.ReplaceAll(text, "HOME", home))
		}
		env := []string{"HOME=" + home, "GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + filepath.Join(home, system), test.env}
		err := Adapter{}.CheckHookSettings(agent.Setup{Args: strings.Fields(test.args), Env: env, Dir: filepath.Join(home, "repo")})
		if (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}
