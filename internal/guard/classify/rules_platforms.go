package classify

// platforms covers hosting services.
var platforms = [...]row{
	{
		names: "fly flyctl", verbDepth: 3, harmless: "auth|agent|proxy, config save, launch --no-deploy",
		deploy: "launch, scale count|vm|memory, machine|machines run|update, apps restart",
	},
	{names: "vercel vc", verbDepth: 2, harmless: "-v, build|link|switch", deploy: "., ./*|dist|out, alias set"},
	{names: "netlify ntl", verbDepth: 2, harmless: "build|link|functions:*"},
	{
		names: "wrangler", verbDepth: 4, harmless: "--local, types", sql: "d1 execute",
		deploy: "publish, pages publish", targetFlags: "--name|--project-name -e|--env",
	},
	{names: "firebase firebase-tools", verbDepth: 1, harmless: "emulators:*|use|target:*", deploy: "hosting:clone"},
	{
		names: "heroku", verbDepth: 1, harmless: "git:*|plugins:*|local", sql: "pg:psql|psql",
		delete: "pg:reset", deploy: "container:release|ps:scale|ps:restart|restart", publish: "container:push", mutate: "maintenance:on|maintenance:off|config:remove|pg:push",
	},
	{names: "railway", verbDepth: 2, deploy: "up", delete: "down", mutate: "variables --set"},
	{names: "render koyeb dokku cf encore modal beam shuttle spin fastly deployctl northflank upsun platform", verbDepth: 2, deploy: "push, deploys create, compute publish"},
	{
		names: "supabase", verbDepth: 2, harmless: "start|stop|link|gen, --local, db reset !--linked !--db-url, migration new",
		mutate: "db|config push, migration up|repair", delete: "db reset",
	},
	{names: "convex", deploy: "deploy", mutate: "import, env set|remove, run --prod"},
	{names: "surge gh-pages", harmless: "list|whoami|login", delete: "teardown", deploy: "..."},
	{names: "mkdocs mike docusaurus hugo hexo ng clasp", deploy: "gh-deploy|deploy"},
	{names: "forge hardhat truffle anchor cast", harmless: "... localhost|hardhat", deploy: "script|create --broadcast, deploy, ignition deploy", mutate: "send"},
}
