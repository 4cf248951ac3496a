"""What is current: the state of each alert, look and order, and which lines of the log are out of date."""
