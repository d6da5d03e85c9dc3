"""Dynamic networks in the explorer: findings at each step, and beliefs over time."""
