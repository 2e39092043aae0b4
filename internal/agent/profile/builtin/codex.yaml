# For a Codex whose hooks do not run.
compaction:
  # The new notice may push the last one off the screen, and so pass for a repaint.
  underway: '^\S Compacting context \('
  screen: '^• Context compacted'
brief:
  idle: '^›'
  busy: 'esc to interrupt'
  dialog: '^\W*› \d+\.|(?i:enter to (confirm|continue|submit)|esc to (cancel|go back))'
