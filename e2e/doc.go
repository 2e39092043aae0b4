// Package e2e tests the built reanchor around an agent and a scripted model, and asserts on what
// the model received or on what really happened. Each scenario is written once, for two uses:
//
//	go test ./e2e                                                  # on the fake agent
//	REANCHOR_TEST_AGENTS=$(scripts/install-agents) go test ./e2e   # on the real ones
//
// The tests named TestContract are those that run on the real agents before every change lands.
// A scenario that calls needsRealAgent is skipped on the fake. The rig is in the files named rig_*.
package e2e
