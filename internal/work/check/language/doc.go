// Package language knows just enough of each programming language to tell code from strings and comments.
package language
