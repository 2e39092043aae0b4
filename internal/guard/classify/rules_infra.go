package classify

import "reanchor/protocol"

// infrastructure covers clusters, infrastructure as code and the large clouds.
var infrastructure = [...]row{
	{
		names: "kubectl oc k", targetFlags: "--context|--cluster -n|--namespace", harmless: "--local, apply view-last-applied",
		delete: "delete|delete-project",
		deploy: "apply|create|replace|patch|edit|scale|autoscale|set|expose|run|label|annotate|taint|drain|cordon|uncordon|new-app|start-build, " +
			"rollout restart|undo|pause|resume, argo rollouts promote|abort|undo|restart|set",
	},
	{names: "helm", targetFlags: "--kube-context -n|--namespace", deploy: "install|upgrade|rollback, secrets install|upgrade", delete: "uninstall|delete|del|un", publish: "push|cm-push"},
	{names: "helmfile kapp skaffold tilt tk devspace garden werf", deploy: "apply|sync|deploy|run|converge", delete: "destroy|delete|purge"},
	{names: "argocd argo", verbDepth: 3, writeAction: protocol.Deploy, deploy: "app sync"},
	{names: "flux", verbDepth: 1, writeAction: protocol.Deploy, harmless: "--export", deploy: "reconcile|bootstrap|install"},
	{names: "istioctl eksctl kops nomad velero kn rosa", verbDepth: 2, writeAction: protocol.Deploy, deploy: "install|run, job run"},
	{
		names: "terraform tofu terragrunt tf", targetFlags: "-chdir",
		delete: "destroy, apply -destroy|--destroy, run-all|run destroy, state rm, workspace delete",
		deploy: "apply, run-all|run apply",
		mutate: "import|taint|untaint|force-unlock, state mv|push|replace-provider",
	},
	{names: "pulumi", targetFlags: "-s|--stack", harmless: "--preview-only", deploy: "up|update", delete: "destroy|down, stack rm, state delete", mutate: "import"},
	{names: "cdk aws-cdk cdktf cdk8s", deploy: "deploy|bootstrap|apply|watch", delete: "destroy"},
	{names: "sam serverless sls sst chalice zappa copilot amplify ampx eb azd", deploy: "deploy|sync|rollback|up|push|publish|provision|update, svc|job|env deploy", delete: "delete|remove|undeploy|terminate|down, svc|app|env delete"},
	{names: "ansible-playbook", targetFlags: "-l|--limit -i|--inventory", deploy: "!--check !-C !--syntax-check !--list-*"},
	{names: "ansible", harmless: "--check|-C|--list-hosts, ... ping|setup|debug|gather_facts|stat|uptime", deploy: "-m|-a"},
	{names: "kamal cap dep mina", deploy: "deploy|redeploy|rollback|setup, * deploy|deploy:rollback", delete: "remove"},
	{names: "salt puppet nixos-rebuild colmena", deploy: "... state.apply|state.highstate|apply|switch"},
	{
		names: "aws", verbDepth: 2, targetFlags: "--stack-name --cluster --function-name --bucket --table-name --db-instance-identifier --instance-ids",
		harmless: "configure|sso|sts, ... help, eks update-kubeconfig, ssm start-session, logs start-query|stop-query|start-live-tail, --no-execute-changeset, deploy get-*|list-*",
		delete:   "logs delete-*",
		deploy: "cloudformation deploy|create-stack|update-stack|execute-change-set, ecs update-service|create-service, lambda update-function-*|create-function|publish-*, " +
			"* create-deployment|start-deployment|update-environment",
		mutate: "s3 cp|sync|mv * s3://*, s3 mv|mb, sns publish, * run-*|request-*|copy-*|transact-write-*, logs put-*|create-*",
	},
	{
		names: "gcloud", verbDepth: 5, harmless: "config|auth|components|help|topic|emulators, ... configure-docker|ssh",
		deploy: "builds submit, run services update|update-traffic|replace", mutate: "storage cp|mv|rsync * gs://*, pubsub topics publish, scheduler jobs run",
	},
	{names: "gsutil", delete: "rm|rb", mutate: "cp|mv|rsync * gs://*, mb|setmeta, * set|ch"},
	{names: "bq", sql: "query", delete: "rm", mutate: "load|mk|cp|update|insert"},
	{
		names: "az", verbDepth: 5, harmless: "account|config|configure|extension|bicep|upgrade, ... what-if",
		deploy: "deployment * create, webapp|containerapp up, webapp|functionapp deployment * config-zip|swap, containerapp update", publish: "acr build|import", push: "repos pr create",
	},
	{names: "doctl hcloud linode vultr scw oci ibmcloud openstack aliyun civo exo", verbDepth: 4, harmless: "auth|context|config, ... kubeconfig", deploy: "apps create|update|create-deployment"},
	{names: "rclone", harmless: "-n", delete: "delete|purge|deletefile", mutate: "copy|sync|move|copyto * *:*"},
	{names: "s3cmd s5cmd mc azcopy", delete: "rm|rb|del|remove", mutate: "put|mb, cp|sync|copy * *://*"},
	{names: "vault consul etcdctl", verbDepth: 3},
}
