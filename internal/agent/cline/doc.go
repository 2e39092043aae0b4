// Package cline adds a plugin to Cline that sends the events of package generic.
package cline
