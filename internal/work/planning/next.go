package planning

import "slices"

// Next returns the first open task that is not among those passed over, and holds none of them.
func (c Checklist) Next(passedOver []string) (next Task, found bool) {
	var holders []string
	for _, task := range c.Open() {
		if !slices.Contains(passedOver, task.Key) && !slices.Contains(holders, task.Title) {
			return task, true
		}
		holders = append(holders, task.parents...) // They come after it.
	}
	return Task{}, false
}
