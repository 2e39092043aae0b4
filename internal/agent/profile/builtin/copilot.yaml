hooks: copilot
resume:
  args: ['--resume={session}']
  chosen_by: [--resume, -r, --continue, --session-id]
