package opencode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/jsonc"
)

func TestInspect(t *testing.T) {
	for args, want := range map[string]agent.Invocation{
		"":                                      {LateHooks: true},
		"--agent run dir --prompt=hi":           {LateHooks: true, ChoosesDir: true, Prompt: "hi"},
		"--log-level INFO run -m a/b fix -- -x": {Headless: true, Prompt: "fix -x"},
		"run fix -f a b --dir d":                {Headless: true, Prompt: "fix", ChoosesDir: true},
		"run -s ses_1 --fork --newer models":    {Headless: true, Prompt: "models", Session: "ses_1"},
		"--pure run":                            {Headless: true, HooksOff: "--pure"},
		"run --pure false":                      {Headless: true},
		"run --attach url":                      {Headless: true, HooksOff: "--attach", NoRestart: "--attach"},
		"run -h":                                {Headless: true, Passthrough: true},
		"auth":                                  {LateHooks: true, Passthrough: true},
	} {
		if got := (Adapter{}).Inspect(strings.Fields(args)); got != want {
			t.Errorf("%q: got %+v, want %+v", args, got, want)
		}
	}
}

func TestContinue(t *testing.T) {
	for _, c := range []struct {
		args string
		next agent.Continuation
		want string
	}{
		{"run fix --agent plan -c --fork -f a b --command x", agent.Continuation{Session: "s", Prompt: "on"}, "run --agent plan --session s -- on"},
		{"dir --auto -s old --prompt hi", agent.Continuation{Session: "s"}, "dir --auto --session s"},
		{"--prompt hi", agent.Continuation{Prompt: "on"}, "--prompt=on"},
		{"dir --mini -m a/b", agent.Continuation{Prompt: "on", Headless: true}, "run --dir=dir -m a/b -- on"},
	} {
		if got := strings.Join(Adapter{}.Continue(strings.Fields(c.args), c.next), " "); got != c.want {
			t.Errorf("%q: got %q, want %q", c.args, got, c.want)
		}
	}
}

func addHooks(t *testing.T, setup agent.Setup) (hooked agent.HookedCommand, plugins []string) {
	t.Helper()
	hooked, err := Adapter{}.AddHooks(t.Context(), setup)
	fixture.Must(t, err)
	var config struct{ Plugin []string }
	fixture.Must(t, jsonc.Decode(agent.Getenv(hooked.Env, configVariable), &config))
	return hooked, config.Plugin
}

func TestAddHooksAddsOnePluginToTheUsers(t *testing.T) {
	setup := agent.Setup{Scratch: t.TempDir(), Env: []string{configVariable + "={\r\n// mine\r\n\"plugin\": [\"mine\",], \"model\": \"{env:M}\"}"}}
	for _, scratch := range []string{setup.Scratch, setup.Scratch, t.TempDir()} { // a launch, its restart, and a launch inside it
		setup.Scratch = scratch
		hooked, plugins := addHooks(t, setup)
		if want := []string{"mine", "file://" + filepath.Join(scratch, pluginName)}; !slices.Equal(plugins, want) {
			t.Errorf("got %q, want %q", plugins, want)
		}
		setup.Env = append(setup.Env, hooked.Env...)
		if !strings.Contains(agent.Getenv(setup.Env, configVariable), `"model": "{env:M}"`) {
			t.Errorf("the user's setting is lost: %q", setup.Env)
		}
	}
}

func TestAddHooksLeavesTheUsersRetries(t *testing.T) {
	hooked, _ := addHooks(t, agent.Setup{Scratch: t.TempDir(), Env: []string{"NPM_CONFIG_FETCH_RETRIES=5"}})
	if agent.Getenv(hooked.Env, retriesVariable) != "" {
		t.Errorf("got %q", hooked.Env)
	}
}

func TestAddHooksErrorNamesTheVariable(t *testing.T) {
	for _, entry := range []string{"OPENCODE_PURE=true", "OPENCODE_PURE=yes", configVariable + "={", configVariable + `={"plugin": 1}`} {
		name, _, _ := strings.Cut(entry, "=")
		setup := agent.Setup{Scratch: t.TempDir(), Env: []string{entry}}
		_, err := (Adapter{}).AddHooks(t.Context(), setup)
		if err := errors.Join(err, Adapter{}.CheckHookSettings(setup)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

func TestThePluginSubmitsThePromptOfAResumedSession(t *testing.T) {
	const prompt = agent.OwnPrefix + " Go on."
	setup := agent.Setup{Scratch: t.TempDir(), Args: Adapter{}.Continue(nil, agent.Continuation{Session: "s", Prompt: prompt})}
	hooked, _ := addHooks(t, setup)
	plugin, err := os.ReadFile(filepath.Join(setup.Scratch, pluginName))
	if err != nil || !strings.Contains(string(plugin), prompt) || !slices.Equal(hooked.Args, []string{"--session", "s"}) {
		t.Errorf("got %q, %v", hooked.Args, err)
	}
}
