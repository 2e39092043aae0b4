// Package ignore matches paths against patterns in the syntax of .gitignore.
//
// It accepts a little more than git does: braces, a leading "./", and a path such as app/[id]/page.tsx
// written without escapes. It does not know POSIX classes such as [[:digit:]].
//
// The patterns decide what the model may see, so they must match every file that git would ignore. go-git's
// matcher misses some, and its imports slow the start of every hook.
package ignore
