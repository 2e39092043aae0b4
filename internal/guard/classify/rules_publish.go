package classify

// registries covers packages, images and releases.
var registries = [...]row{
	{names: "npm", delete: "unpublish", publish: "deprecate, dist-tag add|rm|set", mutate: "owner add|rm, access set|grant|revoke|public|restricted", commit: "version * !--no-git-tag-version"},
	{names: "cargo", harmless: "-n", publish: "publish|yank, release|smart-release --execute|-x, workspaces|ws publish", mutate: "owner --add|--remove|-a|-r", deploy: "lambda|shuttle deploy", targetFlags: "-p|--package"},
	{names: "uv poetry hatch flit pdm rye pixi dart flutter jsr vsce ovsx changeset changesets lerna rush wasm-pack gleam clojure", publish: "publish, pub|release publish", delete: "unpublish"},
	{names: "twine maturin conan anaconda cabal stack luarocks ansible-galaxy", publish: "upload|publish, collection publish"},
	{names: "setup.py", publish: "... upload"},
	{names: "gem nuget choco oras cosign apptainer", publish: "push|yank", delete: "delete"},
	{names: "pod", publish: "trunk|repo push"},
	{names: "deno", publish: "publish", deploy: "deploy, task deploy*"},
	{names: "dotnet", publish: "nuget push", delete: "nuget delete, ef database drop", mutate: "ef database update"},
	{names: "mvn mvnw", publish: "... deploy|deploy:*|release:perform|jib:build", push: "... release:prepare", mutate: "... flyway:migrate|liquibase:update"},
	{names: "gradle gradlew", publish: "... jib|uploadArchives|bintrayUpload", mutate: "... flywayMigrate"},
	{names: "lein", publish: "deploy|release"},
	{names: "mix", publish: "hex.publish"},
	{names: "fastlane", publish: "... deliver|pilot|supply|beta|upload_to_*"},
	{
		names: "docker podman buildah nerdctl docker-compose", targetFlags: "-t|--tag",
		publish: "push, image|manifest|compose push, ... build|bake --push|--output=type=registry*, buildx imagetools create",
		deploy:  "stack deploy, service create|update|scale|rollback",
		delete:  "stack|service rm",
	},
	{names: "skopeo", publish: "copy|sync * docker://*", delete: "delete"},
	{names: "crane", publish: "push|copy|cp|tag", delete: "delete"},
	{names: "ko", publish: "build|publish !--local !-L !--push=false", deploy: "apply"},
	{names: "goreleaser", harmless: "--snapshot|--skip-publish|--skip=*publish*", publish: "release|publish, ."},
	{names: "semantic-release release-it np", harmless: "-d|--preview|--print|--changelog|--release-version, changelog", publish: "..."},
	{names: "release-plz jreleaser buf", publish: "release|full-release|push"},
	{names: "hf huggingface", publish: "upload|upload-large-folder", delete: "repo delete", mutate: "repo create"},
	{names: "eas", publish: "submit|update, build --auto-submit", deploy: "deploy"},
}
