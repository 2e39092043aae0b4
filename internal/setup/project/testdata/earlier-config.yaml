## reanchor's settings for this project. None is needed: take the "# " off the lines that you want.
## They are read when a run starts. `pins`, `include`, `allow`, `verify` and a `guard` or `gate`
## other than strict apply only after `reanchor trust`.

## Rules that every brief carries.
# pins:
#   - Never edit a migration that has been released.

## Paths that are named but never shown, and paths to show although they look secret or generated.
# exclude: [customers/]
# include: [.env.ci]

## Whether the agent gets a pseudo-terminal: auto, always or never.
# pty: auto

## After a reset, hold commit, push, publish, deploy, delete and mutate until approved: on, strict or off.
# guard: on
## Approvals that stand through every reset, and actions that are always denied.
# allow: [commit]
# forbid: [publish]

## Check the work when the agent stops: on, strict, report or off.
# gate: on
## A command that must pass before the agent may stop.
# verify: make test
# verify_timeout: 10m

## What `reanchor check` finds.
# check:
#   ignore: [samples/]
#   disable: [todo]
#   max_file_size: 1MB
#   script_timeout: 2m
#   patterns:
#     - match: 'DO NOT MERGE'
#       message: a reminder was left in
#       severity: error

## Sensitive parts of the project, each with what to reopen and its wider check.
## The risk is money, auth, deploy, data, runtime, user-facing, code or docs.
# surfaces:
#   - name: billing
#     paths: [src/billing/]
#     risk: money
#     reopen: [docs/billing.md]
#     check: make test-billing
