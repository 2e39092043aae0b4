# From Goose's documentation and source. Its Top Of Mind extension rereads the file every turn.
compaction:
  screen: 'Compaction complete'
resume:
  session: '\b(\d{8}_\d+)\s'
  args: [--resume, --session-id, '{session}']
  latest: [--resume]
  chosen_by: [--name, -n, --session-id, --id, --path]
  unless: [-r]
brief:
  env:
    GOOSE_MOIM_MESSAGE_FILE: '{brief}'
