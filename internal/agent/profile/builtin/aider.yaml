# From Aider's documentation and source. It tells of a summary only under --verbose.
compaction:
  screen: 'Finished summarizing chat history\.'
resume:
  args: [--restore-chat-history]
brief:
  args: [--read, '{brief}']
