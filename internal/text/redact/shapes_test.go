package redact

import (
	"strings"
	"testing"
)

// wantMasked puts each secret in place of each § of the templates.
func wantMasked(t *testing.T, secrets []string, templates ...string) {
	t.Helper()
	for _, template := range templates {
		for _, secret := range secrets {
			in, want := strings.ReplaceAll(template, "§", secret), strings.ReplaceAll(template, "§", mask)
			if got := Text(in); got != want || Text(got) != got {
				t.Errorf("Text(%q) = %q, then %q", in, got, Text(got))
			}
		}
	}
}

func TestAnyPasswordIsMaskedWhereItsNameIsGiven(t *testing.T) {
	wantMasked(t, []string{"swordfish", "hunter2x", "correct.horse", "Summer.2024", "p4ss.w0rd!"},
		// a name and a value under keys of their own
		"env:\n  - name: DB_PASSWORD\n    value: §\n  - name: DB_HOST\n    value: db1.local\n",
		"- name: HOST\n  value: db1.local\n- value: §\n  name: DB_PASSWORD\n", `{"value": "§", "name": "DB_PASSWORD"}`, `<add value="§" key="SmtpPassword"/>`,
		"db:\n  password:\n    §\n  host: db1\n", "password: &pw §\n", "password: !!str §\n", "ENV.fetch('DB_PASSWORD') { '§' }",
		"   - name: DB_PASSWORD\r\n-    value: \"§\"\r\n+    value: §\r\n", "- {name: DB_PASSWORD, value: §}",
		`[{"name": "DB_PASSWORD", "value": "§"}, {"name": "PORT", "value": "5432x1"}]`, `<add key="SmtpPassword" value="§"/>`,
		"<name>db.password</name>\n<value>§</value>", "variable \"db_password\" {\n  type    = string\n  default = \"§\"\n}",
		"ParameterKey=DBPassword,ParameterValue=§", "aws ssm put-parameter --name /prod/db/password --type SecureString --value §",
		"gh secret set DB_PASSWORD --body §", `add_argument("--password", default="§")`, "password:\n  type: string\n  default: §\n",
		// only a blank between them
		"ENV DB_PASSWORD §\n", "+ENV DB_PASSWORD \"§\"", "setenv DB_PASSWORD §", "set -gx DB_PASSWORD §", "requirepass §", `#define WIFI_PASSWORD "§"`,
		"storePassword '§'", "ALTER USER app PASSWORD '§';", "create role app login password '§'", "SET PASSWORD FOR 'a'@'b' = '§';",
		"CREATE USER a IDENTIFIED WITH mysql_native_password BY '§'",
		// declarations
		"const password: string = '§';", "password: Optional[str] = \"§\"", "password: str | None = \"§\"", `static PASSWORD: &'static str = "§";`,
		`var dbPassword string = "§"`, `char password[] = "§";`, `public string Password { get; set; } = "§";`, `val password: String? = "§"`,
		`secret := []byte("§")`, `password = SecretStr("§")`, `password = b"§"`, `password = """§"""`, "const password =\n  '§';", "DB_PASSWORD ?= §",
		"DB_PASSWORD := §\n", `password: str = Field(default="§")`, `DB_PASSWORD_PROD=§`, `user.setPassword("§")`,
		// defaults
		"os.getenv('DB_PASSWORD', '§')", "os.environ.get(\n    \"DB_PASSWORD\",\n    \"§\",\n)", `System.setProperty("db.password", "§")`,
		"process.env.DB_PASSWORD || '§'", `ENV["DB_PASSWORD"] ?? "§"`, `getenv("DB_PASSWORD") or "§"`, `env::var("DB_PASSWORD").unwrap_or("§".into())`,
		"PASSWORD=${DB_PASSWORD:-§} make", "password: ${db.password:§}", `{{ .Values.password | default "§" }}`,
		// configuration
		"password: §", "spring.datasource.password: §\n", "password = §\n", "config.yml:12:  password: §", "    12\t  password: §", "# password: §",
		"password: |\n  §\nuser: bob1234\n", "<password>\n  §\n</password>",
		// standard input
		"echo § | docker login -u me --password-stdin", "printf '%s' \"§\" | helm registry login r --password-stdin", "echo -n '§' | sudo -S ls",
		"echo § \\\n  | gh auth login --with-token", "docker login --password-stdin <<< '§'", "echo § | wrangler secret put DB", "curl \\\n  -u me:§ \\\n  url",
		// sentences
		"my api key: §", "Use my database password: § and go on", `the password is "§".`,
	)
}

func TestAValueThatLooksGeneratedIsMaskedInMorePlaces(t *testing.T) {
	wantMasked(t, []string{"hunter2x", "Summer.2024"},
		"apiKey: string = '§'", "The password is §. Log in.", "the API key for staging is §, I think", "Secret key: §", "password §\n",
		`headers.set("x-api-key", "§")`, "**Password**: §", `if (password === '§')`,
	)
	wantMasked(t, []string{body, "9f86d081884c7d659a2feaa0c55ad015"},
		"use the api key § for it", "the token is §", `client = Client(api_key=decode("§"))`, "GITHUB_PAT=§", "salt: §", "mySecretString=§",
		"https://discord.com/api/webhooks/1234567890/§", "https://hooks.example.com/catch/§/", "reanchor --notify https://example.com/§ claude",
		"reanchor --notify='curl -d @- https://example.com/§' claude -p 'see https://example.com/3f786850e387'",
	)
	wantMasked(t, []string{"123", "12345678"}, "ACCOUNT_PASSWORD=§", `{"password": "§"}`)
	wantMasked(t, []string{"ab&c;d|e", "123456"}, "password: §\n")
	wantMasked(t, []string{"acme_live_" + body, "ZX-" + body, "acme_" + strings.ToLower(body), "pul-" + strings.Repeat("9f86d081", 5)}, "failed with § today", "+§")
}

func TestWordsAndNumbersNearASecretsNameStay(t *testing.T) {
	for _, s := range []string{
		"test_password: AssertionError", "if not password:\n    logout\n", "- name: HOST\n  value: db1x.local\n- name: DB_PASSWORD\n  valueFrom: {}\n",
		"Set MAX_TOKEN=8192", "--max-token 100000", "max_token: 128k", `{"token": "4096"}`, "MIN_PASSWORD=12", "first_pass: 120", "?token=50&b=1",
		"NUM_SECRET=1000", "maxSecret = 4096", "FIRST_PASS=120", "TOKEN=2000000", "MAX_TOKEN=100_000_000_000", "--- FAIL: TestSecretRotation (0.01s)", "FAILED tests/test_credentials.py::test_token - KeyError",
		`SyntaxError: Unexpected token 'abc123'`, `Error: secret "app-db-v2" not found`, "password authentication failed", "the password is incorrect",
		"the password is base64-encoded", "the token is expired", "set DB_PASSWORD first", "Set the API_KEY variable", "\tPassword string\n", "\tSecret v1.Secret\n",
		"password: config.db.password", "password = self.pw", "password: var.db_pass", "password = form.cleaned", `def f(password: str, name: str = "bob")`,
		`getenv("DB_PASSWORD", "")`, `required("DB_PASSWORD", "DB_USER")`, `fields = ("password", "email")`, `flag.String("api-token", "", "a token")`,
		`getSecret("db-prod-1")`, `password = input("Password: ")`, `if token == "literal1"`, "${DB_PASSWORD:?is missing}", "${TOKEN:0:4}", "${DB_PASSWORD:-$OTHER}",
		"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password\n- name: HOST\n  value: db1.local",
		"{name: 'password', value: entered}", "echo $TOKEN | docker login --password-stdin", "echo hello | grep passwd/x", `log("password " + name + " set")`,
		`'password' or 'port' must be set`, `<input name="password"><input type="submit" value="Log1n">`, "assert url.password == 'pass'",
		"secret_name = " + body, "last_token = source.tokens.last", "cache key 'lint-f2c1870c7fe227ac54b'", "wheel-3f786850e387550fdab836ed7e6dc881de23001b",
		"toolu_01Ab3dEf5gHi7jKl9mNo1pQr", "sha512-" + body + body, "Test_ParsesHTTP2FramesWithPaddingAndPriority", "https://example.com/blob/3f786850e387550f/webhook/a1b2c3d4e5.go",
	} {
		if got := Text(s); got != s {
			t.Errorf("Text(%q) = %q", s, got)
		}
	}
}

func TestNotifier(t *testing.T) {
	for template, secret := range map[string]string{
		"https://example.com/§": "tk4r7w2q", "https://example.com:8443/send?code=§&channel=builds": body, "https://example.com?c=§": body,
		"curl -d @- 'https://example.com/§/sendMessage'": "AbCdEfGhIjKl", "http://127.0.0.1:8080/api/v2/notifications§": "",
	} {
		want := strings.Replace(template, "§", mask, 1)
		if secret == "" {
			want = strings.Replace(template, "§", "", 1)
		}
		if got := Notifier(strings.Replace(template, "§", secret, 1)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"- name: DB_PASSWORD\n  value: x1y2z3\n", "apiKey: string = b'abc123'", "${TOKEN:-abc123} password for a is \"b1c2d3\"", "ENV PASSWORD x1\npassword: |\n a1b",
		"f('SECRET', 'abc') <token>abc123</token> https://hooks.a/b1c2d3e4f5?x=1", "echo abc | x --password-stdin",
	} {
		for end := range len(seed) + 1 {
			f.Add(seed[:end])
		}
	}
	f.Fuzz(func(t *testing.T, s string) {
		if got := Text(s); strings.Count(got, "\n") != strings.Count(s, "\n") {
			t.Errorf("Text(%q) = %q, which has other lines", s, got)
		}
	})
}
