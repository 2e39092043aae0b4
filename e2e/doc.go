// Package e2e runs the built reanchor around an agent and a scripted model, and checks what the
// model received or what really happened. Each scenario runs on the fake agent or on the real ones:
//
//	go test ./e2e
//	REANCHOR_TEST_AGENTS=$(scripts/install-agents) go test ./e2e
//
// Start with brief_test.go. A scenario gets a workspace (a home, a repository, a state
// directory and a model), scripts the model with w.model.Play, runs the agent with w.headless or
// w.interactive, and checks the result. The shared helpers are in the rig_ files:
//
//	main        builds reanchor and the fake agent, and cuts off the network
//	workspace   the workspace and its files
//	agents      what differs between the agents
//	run         running reanchor without a terminal, and finding and killing processes
//	screen      running it on a terminal
//	replies     replies for the model's script, and the project and git remote that they work on
//	checks      checks of what the model received and of what reanchor recorded
//	hookdriver  calling hooks one by one, for the fault tests
//
// The tests named TestContract run on the real agents before every change lands. A scenario that
// calls needsRealAgent is skipped on the fake. scripts/bench and scripts/soak run bench_ and soak_.
package e2e
