// Package color decides whether output is coloured, and colours it.
package color
