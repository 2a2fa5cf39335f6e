"""What people see of a run: the page's files, the data that they draw, and the one-file report."""
