## reanchor's settings for this project. All are optional: uncomment the lines that you want.
## They are read when a run starts. `pins`, `include`, `allow`, `verify` and a `guard` or `gate`
## other than strict apply only after `reanchor trust`.

## Rules that are repeated to the agent whenever it loses its context.
# pins:
#   - Never edit a migration that has been released.

## exclude: paths whose contents reanchor never shows.
## include: paths to show even though they look secret or generated.
# exclude: [customers/]
# include: [.env.ci]

## Whether the agent gets a pseudo-terminal: auto, always or never.
# pty: auto

## After a context reset, require a new approval to commit, push, publish, deploy, delete or
## change live data (mutate): on, strict or off.
# guard: on
## allow: actions that are approved for the whole run. forbid: actions that are always denied.
# allow: [commit]
# forbid: [publish]

## Check the work when the agent stops: on, strict, report or off.
# gate: on
## A command that must pass before the agent may stop.
# verify: make test
# verify_timeout: 10m

## Settings for `reanchor check`, which looks for problems in the changed files.
# check:
#   ignore: [samples/]
#   disable: [todo]
#   max_file_size: 1MB
#   script_timeout: 2m
#   patterns:
#     - match: 'DO NOT MERGE'
#       message: a reminder was left in
#       severity: error

## Sensitive parts of the project, each with the documents to reread and an extra check to run.
## The risk is money, auth, deploy, data, runtime, user-facing, code or docs.
# surfaces:
#   - name: billing
#     paths: [src/billing/]
#     risk: money
#     reopen: [docs/billing.md]
#     check: make test-billing
