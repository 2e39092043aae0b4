# For a Claude Code whose hooks do not run.
compaction:
  underway: '^\S Compacting conversation'
  screen: '^\W*Compacted \(ctrl\+o'
brief:
  idle: '^❯( Try ".*)?$'
  busy: 'esc to interrupt|^\S Compacting conversation'
  dialog: '^\W*❯ \d+\.|Esc to cancel|Enter to (confirm|select)'
