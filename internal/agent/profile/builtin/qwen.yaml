hooks: qwen
resume:
  args: [--resume, '{session}']
  chosen_by: [--resume, -r, --continue, -c, --session-id]
