// Package recovery answers the agent's hooks. Each hook is a short process that calls [Hook], which
// records what happened and decides what the model is told.
//
// Start at handle in hook.go, which lists the stages. The handlers are in the on_*.go files.
package recovery
