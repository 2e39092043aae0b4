// Package ignore matches paths against patterns in the syntax of .gitignore, with go-git's matcher.
//
// It accepts a little more than git does: braces, a leading "./", and a path such as app/[id]/page.tsx
// written without escapes. It does not know POSIX classes such as [[:digit:]].
//
// The patterns decide what the model may see, and go-git v5 alone misses files that git ignores.
// So syntax.go rewrites what go-git would misread, and the pattern type corrects how it matches.
package ignore
