"""The explorer: a local server that holds the work, and the page in `page/` that shows it."""
