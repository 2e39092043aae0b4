// Package storetest sets up runs and launches for tests.
package storetest
