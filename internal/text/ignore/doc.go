// Package ignore matches paths against patterns in the syntax of .gitignore.
//
// It accepts a little more than git does: braces, a leading "./", and a path such as app/[id]/page.tsx
// written without escapes. It does not know POSIX classes such as [[:digit:]].
//
// It does not use go-git's gitignore package, because these patterns decide what the model may see.
// In v5.19.5 that package misses files that git ignores: keys/a.key under "*.key" followed by "!keys/",
// a/x/a/b under "**/a/b", and anything under "[!a]", "[_-]" or "src/**.key". The tests list such cases.
package ignore
