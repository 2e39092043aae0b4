package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/guard/protect"
	"reanchor/internal/host"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// applyFlags parses the launch flags into settings. The paths of --protect start at dir, where they were typed.
func applyFlags(settings *config.Config, flags []string, dir string) (warnings []string, err error) {
	configured := len(settings.Protect)
	flagSet := config.Flags(settings)
	if err := flagSet.Parse(flags); err != nil {
		return nil, err
	}
	settings.GuardIsFromFlag = settings.GuardIsFromFlag || flagSet.Changed("guard")
	settings.GateIsFromFlag = settings.GateIsFromFlag || flagSet.Changed("gate")
	place := protect.PlaceOf(context.Background(), dir)
	for i, glob := range settings.Protect[configured:] {
		if strings.TrimSpace(glob) == "" {
			return nil, errors.New("--protect needs a path or a glob, as in --protect billing/")
		}
		pattern := place.Typed(glob)
		settings.Protect[configured+i] = pattern
		if !place.MatchesAnyFile(pattern) {
			warnings = append(warnings, "--protect "+redact.Line(glob)+" matches no file yet; check its spelling")
		}
	}
	return warnings, nil
}

// protectedPaths returns the launch's rules, and tells the person of those that they did not spell out.
func (j *job) protectedPaths(ctx context.Context) []protocol.Protection {
	place := protect.PlaceOf(ctx, j.dir)
	rules := place.OfLaunch(j.config.Protect, j.config.Pins)
	for _, repository := range j.config.Repositories {
		rules = append(rules, place.OfRepository(ctx, repository)...)
	}
	for _, pin := range slices.Compact(slices.Clone(j.config.Pins)) {
		own := slices.DeleteFunc(slices.Clone(rules), func(rule protocol.Protection) bool { return rule.Words != pin })
		if paths := text.Map(own, func(rule protocol.Protection) string { return config.PatternName(rule.Pattern) }); len(paths) > 0 {
			host.Warnf("the pin %q protects %s", text.Short(redact.Text(pin), 80), redact.Line(strings.Join(paths, ", ")))
		}
	}
	if len(rules) > 0 && !j.hasHooks() && !j.restrictsAgent() { // Otherwise the warning about hooks says so.
		host.Warn("without hooks, reanchor cannot block a write to a protected path; it reports the change when the command exits")
	}
	return rules
}
