"""From the shapes of the factors to a schedule. Each kernel here also runs interpreted."""
