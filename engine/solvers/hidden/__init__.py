"""Planning over beliefs, for one decision maker who remembers more than a table can hold."""
