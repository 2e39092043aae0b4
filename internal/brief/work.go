package brief

// Quote puts outside text under a label, fenced as in a brief.
func Quote(label, body string) string { return quoted(label, body).render(unlimited) }
