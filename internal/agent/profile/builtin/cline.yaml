# No resume: Cline's --id opens the screen, and fails without a terminal.
hooks: cline
