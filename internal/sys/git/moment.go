package git

import (
	"context"
	"sync"
)

type cacheKey struct{}

// WithCache gives a context in which a worktree's status and fingerprint are each taken once,
// however many probes ask for them.
func WithCache(ctx context.Context) context.Context {
	return context.WithValue(ctx, cacheKey{}, new(sync.Map))
}

// cached shares the result of look, which callers must not change, within a moment.
func cached[T any](ctx context.Context, root string, read func() (T, error)) (T, error) {
	cache, shared := ctx.Value(cacheKey{}).(*sync.Map)
	if !shared {
		return read()
	}
	type key struct{ root string } // a type of its own for each T
	first, _ := cache.LoadOrStore(key{root}, sync.OnceValues(read))
	return first.(func() (T, error))()
}
