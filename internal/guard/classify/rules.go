package classify

import "reanchor/protocol"

// rows describes the programs that need no handler. See row for the syntax.
var rows = [...]row{
	// Forges, git's extensions and other version control. Git itself is in git.go.
	{
		names: "gh glab", verbDepth: 3, tracker: true, everyday: "repo sync", targetFlags: "--repo|-R",
		harmless: "auth|config|alias|extension|ext|completion|search|browse|status|copilot|attestation, repo clone|set-default, pr|mr checkout|checks",
		publish:  "release create|upload|edit",
		push:     "pr|mr create|new|merge|update-branch|accept, repo sync, repo create --push",
		mutate: "pr|mr|issue review|ready|note|pin|unpin|develop, workflow|ci|pipeline run, label clone, " +
			"project item-add|item-create|item-edit|item-archive|field-create",
	},
	{
		names: "hub", tracker: true, push: "push|pull-request|merge, pr merge", everyday: "push", publish: "release create",
		delete: "delete", commit: "commit", mutate: "issue create|update|transfer",
	},
	{names: "tea", verbDepth: 2, tracker: true, push: "pr|pulls create|merge", publish: "release|releases create"},
	{names: "git-lfs", push: "push", everyday: "push"},
	{names: "git-subtree", push: "push", everyday: "push", commit: "add|merge|pull"},
	{names: "git-svn git-p4", push: "dcommit|submit", everyday: "..."},
	{names: "git-send-email", push: "..."},
	{names: "git-review", push: "...", everyday: "..."},
	{names: "git-flow", push: "* publish", everyday: "...", commit: "* finish"},
	{
		names: "jj", push: "git push", everyday: "...",
		commit: "commit|ci|describe|desc|squash|split", delete: "abandon|restore, bookmark delete",
	},
	{
		names: "hg sl", push: "push, pr submit", everyday: "...",
		commit: "commit|ci|tag|graft|backout|amend", delete: "strip|purge|revert, update|up|goto -C|--clean",
	},
	{
		names: "svn", push: "commit|ci|import", everyday: "...",
		delete: "revert, delete|rm *://*", mutate: "copy|cp|mkdir ... *://*",
	},
	{
		names: "gt", push: "submit|ss|merge, stack|branch|downstack submit", everyday: "... submit|ss",
		commit: "create|modify, commit create|amend",
	},
	{names: "p4 fossil bzr dolt dvc", push: "submit|push", everyday: "...", commit: "commit"},
	{names: "cz git-cz", commit: "commit|c|bump, ."},
	{names: "standard-version commit-and-tag-version", commit: "..."},

	// Packages, images and releases.
	{
		names: "npm", delete: "unpublish", publish: "deprecate, dist-tag add|rm|set",
		mutate: "owner add|rm, access set|grant|revoke|public|restricted", commit: "version * !--no-git-tag-version",
	},
	{
		names: "cargo", harmless: "-n", publish: "publish|yank, release|smart-release --execute|-x, workspaces|ws publish",
		mutate: "owner --add|--remove|-a|-r", deploy: "lambda|shuttle deploy", targetFlags: "-p|--package",
	},
	{
		names:   "uv poetry hatch flit pdm rye pixi dart flutter jsr vsce ovsx changeset changesets lerna rush wasm-pack gleam clojure",
		publish: "publish, pub|release publish", delete: "unpublish",
	},
	{names: "twine maturin conan anaconda cabal stack luarocks ansible-galaxy", publish: "upload|publish, collection publish"},
	{names: "setup.py", publish: "... upload"},
	{names: "gem nuget choco oras cosign apptainer", publish: "push|yank", delete: "delete"},
	{names: "dput dupload", harmless: "-s|--simulate|-o|--check-only|--no", publish: "*"},
	{names: "pod", publish: "trunk|repo push"},
	{names: "deno", publish: "publish", deploy: "deploy, task deploy*"},
	{names: "dotnet", publish: "nuget push", delete: "nuget delete, ef database drop", mutate: "ef database update"},
	{
		names: "mvn mvnw", publish: "... deploy|deploy:*|release:perform|jib:build", push: "... release:prepare",
		mutate: "... flyway:migrate|liquibase:update",
	},
	{names: "gradle gradlew", publish: "... jib|uploadArchives|bintrayUpload", mutate: "... flywayMigrate"},
	{names: "lein", publish: "deploy|release"},
	{names: "mix", publish: "hex.publish"},
	{names: "fastlane", publish: "... deliver|pilot|supply|beta|upload_to_*"},
	{
		names: "docker podman buildah nerdctl docker-compose podman-compose", targetFlags: "-t|--tag",
		publish: "push, image|manifest|compose push, ... build|bake --push|--output=type=registry*, buildx imagetools create",
		deploy:  "stack deploy, service create|update|scale|rollback",
		delete:  "stack|service rm, volume rm|remove|prune, system prune --volumes, system reset, compose down -v|--volumes, down -v|--volumes",
	},
	{names: "chartpress earthly", publish: "--push|--publish-chart"},
	{names: "skopeo", publish: "copy|sync * docker://*", delete: "delete"},
	{names: "crane", publish: "push|copy|cp|tag", delete: "delete"},
	{names: "ko", publish: "build|publish !--local !-L !--push=false", deploy: "apply"},
	{names: "goreleaser", harmless: "--snapshot|--skip-publish|--skip=*publish*", publish: "release|publish, ."},
	{names: "semantic-release release-it np", harmless: "-d|--preview|--print|--changelog|--release-version, changelog", publish: "..."},
	{names: "release-plz jreleaser buf", publish: "release|full-release|push"},
	{names: "hf huggingface", publish: "upload|upload-large-folder", delete: "repo delete", mutate: "repo create"},
	{names: "eas", publish: "submit|update, build --auto-submit", deploy: "deploy"},

	// Clusters, infrastructure as code and the large clouds.
	{
		names: "kubectl oc k", targetFlags: "--context|--cluster -n|--namespace", harmless: "--local, apply view-last-applied",
		delete: "delete|delete-project",
		deploy: "apply|create|replace|patch|edit|scale|autoscale|set|expose|run|label|annotate|taint|drain|cordon|uncordon|new-app|start-build, " +
			"rollout restart|undo|pause|resume, argo rollouts promote|abort|undo|restart|set",
	},
	{
		names: "helm", targetFlags: "--kube-context -n|--namespace", deploy: "install|upgrade|rollback, secrets install|upgrade",
		delete: "uninstall|delete|del|un", publish: "push|cm-push",
	},
	{names: "helmfile kapp skaffold tilt tk devspace garden werf", deploy: "apply|sync|deploy|run|converge", delete: "destroy|delete|purge"},
	{names: "argocd argo", verbDepth: 3, writeAction: protocol.Deploy, deploy: "app sync"},
	{
		names: "flux", verbDepth: 1, writeAction: protocol.Deploy, harmless: "--export", deploy: "reconcile|bootstrap|install",
		publish: "push artifact",
	},
	{names: "istioctl eksctl kops nomad velero kn rosa", verbDepth: 2, writeAction: protocol.Deploy, deploy: "install|run, job run"},
	{
		names: "terraform tofu terragrunt tf", targetFlags: "-chdir",
		delete: "destroy, apply -destroy|--destroy, run-all|run destroy, state rm, workspace delete",
		deploy: "apply, run-all|run apply",
		mutate: "import|taint|untaint|force-unlock, state mv|push|replace-provider",
	},
	{
		names: "pulumi", targetFlags: "-s|--stack", harmless: "--preview-only", deploy: "up|update",
		delete: "destroy|down, stack rm, state delete", mutate: "import",
	},
	{names: "cdk aws-cdk cdktf cdk8s", deploy: "deploy|bootstrap|apply|watch", delete: "destroy"},
	{
		names:  "sam serverless sls sst chalice zappa copilot amplify ampx eb azd",
		deploy: "deploy|sync|rollback|up|push|publish|provision|update, svc|job|env deploy",
		delete: "delete|remove|undeploy|terminate|down, svc|app|env delete",
	},
	{names: "ansible-playbook", targetFlags: "-l|--limit -i|--inventory", deploy: "!--check !-C !--syntax-check !--list-*"},
	{names: "ansible", harmless: "--check|-C|--list-hosts, ... ping|setup|debug|gather_facts|stat|uptime", deploy: "-m|-a"},
	{names: "kamal cap dep mina", deploy: "deploy|redeploy|rollback|setup, * deploy|deploy:rollback", delete: "remove"},
	{names: "salt puppet nixos-rebuild colmena", deploy: "... state.apply|state.highstate|apply|switch"},
	{
		names: "aws", verbDepth: 2, targetFlags: "--stack-name --cluster --function-name --bucket --table-name --db-instance-identifier --instance-ids",
		harmless: "configure|sso|sts, ... help, eks update-kubeconfig, ssm start-session, logs start-query|stop-query|start-live-tail, " +
			"--no-execute-changeset, deploy get-*|list-*",
		delete: "logs delete-*",
		deploy: "cloudformation deploy|create-stack|update-stack|execute-change-set, ecs update-service|create-service, " +
			"lambda update-function-*|create-function|publish-*, " +
			"* create-deployment|start-deployment|update-environment",
		mutate: "s3 cp|sync|mv * s3://* ., s3 mv|mb, sns publish, * run-*|request-*|copy-*|transact-write-*, logs put-*|create-*",
	},
	{
		names: "gcloud", verbDepth: 5, harmless: "config|auth|components|help|topic|emulators, ... configure-docker|ssh",
		deploy: "builds submit, run services update|update-traffic|replace",
		mutate: "storage cp|mv|rsync * ... gs://* ., pubsub topics publish, scheduler jobs run",
	},
	{names: "gsutil", delete: "rm|rb", mutate: "cp|mv|rsync * ... gs://* ., mb|setmeta, * set|ch"},
	{names: "bq", sql: "query", delete: "rm", mutate: "load|mk|cp|update|insert"},
	{
		names: "az", verbDepth: 5, everyday: "repos pr create !--auto-complete",
		harmless: "account|config|configure|extension|bicep|upgrade, ... what-if",
		deploy:   "deployment * create, webapp|containerapp up, webapp|functionapp deployment * config-zip|swap, containerapp update",
		publish:  "acr build|import", push: "repos pr create",
	},
	{
		names: "doctl hcloud linode vultr scw oci ibmcloud openstack aliyun civo exo", verbDepth: 4,
		harmless: "auth|context|config, ... kubeconfig", deploy: "apps create|update|create-deployment",
	},
	{names: "rclone", harmless: "-n", delete: "delete|purge|deletefile", mutate: "copy|sync|move|copyto * *:* ."},
	{names: "s3cmd s5cmd mc azcopy", delete: "rm|rb|del|remove", mutate: "put|mb, cp|sync|copy * *://* ."},
	{names: "vault consul etcdctl", verbDepth: 3},

	// Backups and snapshots.
	{
		names: "restic rustic borg borgmatic kopia duplicity duplicacy pgbackrest wal-g barman tmutil", harmless: "-n",
		delete: "forget|prune|delete|expire|stanza-delete|deletelocalsnapshots, snapshot delete|expire, remove-* --force",
	},
	{names: "tarsnap", delete: "-d|--nuke"},
	{names: "zfs zpool btrfs", harmless: "-n", delete: "destroy|rollback, subvolume delete"},

	// Hosting services.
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
		delete: "pg:reset", deploy: "container:release|ps:scale|ps:restart|restart", publish: "container:push",
		mutate: "maintenance:on|maintenance:off|config:remove|pg:push",
	},
	{names: "railway", verbDepth: 2, deploy: "up", delete: "down", mutate: "variables --set"},
	{
		names: "render koyeb dokku cf encore modal beam shuttle spin fastly deployctl northflank upsun platform", verbDepth: 2,
		deploy: "push, deploys create, compute publish",
	},
	{
		names: "supabase", verbDepth: 2, harmless: "start|stop|link|gen, --local, db reset !--linked !--db-url, migration new",
		mutate: "db|config push, migration up|repair", delete: "db reset",
	},
	{names: "convex", deploy: "deploy", mutate: "import, env set|remove, run --prod"},
	{names: "surge gh-pages", harmless: "list|whoami|login", delete: "teardown", deploy: "..."},
	{names: "mkdocs mike docusaurus hugo hexo ng clasp", deploy: "gh-deploy|deploy"},
	{
		names: "forge hardhat truffle anchor cast", harmless: "... localhost|hardhat",
		deploy: "script|create --broadcast, deploy, ignition deploy", mutate: "send",
	},

	// Migrations, databases, queues, payments, stores and trackers.
	{
		names: "prisma", harmless: "--create-only", delete: "migrate reset, db push --force-reset",
		mutate: "migrate deploy|dev|resolve, db push|seed|execute",
	},
	{names: "drizzle-kit", mutate: "push*|migrate"},
	{
		names: "knex sequelize typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm", delete: "db:drop|schema:drop",
		mutate: "migrate:latest|migrate:up|migrate:down|migrate:rollback|seed:run|db:migrate|db:migrate:undo*|db:seed*|db:create|" +
			"migration:run|migration:revert|migration:up|migration:down|schema:sync",
	},
	{names: "alembic aerich", mutate: "upgrade|downgrade|stamp !--sql"},
	{names: "flask", mutate: "db upgrade|downgrade|stamp !--sql"},
	{names: "manage.py django-admin django", harmless: "--plan|--check", delete: "flush|reset_db", mutate: "migrate|loaddata|createsuperuser"},
	{names: "artisan", delete: "migrate:fresh|migrate:reset|migrate:refresh|db:wipe", mutate: "migrate|migrate:rollback|db:seed"},
	{names: "console", delete: "doctrine:*:drop", mutate: "doctrine:migrations:migrate|doctrine:fixtures:load, doctrine:schema:update --force"},
	{
		names: "flyway liquibase", delete: "clean|drop-all|dropAll",
		mutate: "migrate|undo|repair|baseline|update|update-count|rollback|rollback-count|rollbackCount",
	},
	{
		names: "goose migrate dbmate sql-migrate db-migrate node-pg-migrate migrate-mongo tern sqitch phinx yoyo", harmless: "create|new",
		delete: "... drop", mutate: "... up|up-to|up-by-one|down|down-to|redo|reset|goto|force|migrate|rollback|deploy|revert|apply",
	},
	{names: "sqlx diesel sea-orm", delete: "database|db drop|reset", mutate: "migrate|migration run|revert|redo|up|down, database|db setup|create"},
	{names: "atlas hasura", verbDepth: 3, harmless: "config|auth, migrate create|new"},
	{names: "dbt sqlmesh", mutate: "run|build|seed|snapshot|run-operation"},
	{names: "dropdb dropuser", delete: "...", targetFlags: "-h|--host"},
	{names: "createdb createuser mongorestore mongoimport mysqlimport pgloader", mutate: "...", targetFlags: "-h|--host"},
	{names: "pg_restore", mutate: "-d|--dbname", targetFlags: "-h|--host -d|--dbname"},
	{names: "mysqladmin", delete: "drop", mutate: "create"},
	{names: "cockroach snow", sql: "sql"},
	{names: "turso pscale neon neonctl databricks influx", verbDepth: 3, harmless: "auth|config", sql: "db shell, shell"},
	{
		names:  "kafka-topics kafka-topics.sh kafka-configs kafka-configs.sh kafka-consumer-groups kafka-consumer-groups.sh",
		delete: "--delete", mutate: "--create|--alter|--execute", targetFlags: "--topic",
	},
	{names: "kafka-console-producer kafka-console-producer.sh sendmail", mutate: "...", targetFlags: "--topic"},
	{names: "rpk rabbitmqctl rabbitmqadmin nats confluent temporal airflow", verbDepth: 3, mutate: "pub|declare, topic produce"},
	{names: "stripe", verbDepth: 3, records: true, harmless: "listen|config|samples", mutate: "fixtures|delete, * delete|void_invoice|resend"},
	{names: "shopify", verbDepth: 2, harmless: "auth", deploy: "theme push, app release"},
	{names: "wp", verbDepth: 3, records: true, sql: "db query", delete: "db reset|drop", mutate: "search-replace"},
	{
		names:     "twilio paypal square paddle braintree polar lemonsqueezy swell bigcommerce algolia contentful sanity sf sfdx hs auth0 okta",
		verbDepth: 4, records: true, harmless: "auth|config|profiles:*|profile",
	},
	{
		names: "slack sentry doppler op infisical pd datadog-ci circleci", verbDepth: 3, records: true,
		harmless: "auth|config|configure|setup", mutate: "releases new",
	},
	{names: "jira linear acli", verbDepth: 3, tracker: true, harmless: "auth|config|configure|setup"},
}
